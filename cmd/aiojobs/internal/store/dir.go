package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aio-go/aio/cmd/aiojobs/internal/private"
)

// What is in a store's directory.
const (
	formatFile   = "format"
	hostLock     = "lock"
	workerLock   = "worker.lock"
	socketFile   = "socket"
	receiptsFile = "receipts"
	sealFile     = "seal"
	doubtFile    = "doubt"
	streamDir    = "jetstream/$G/streams/" + streamName

	streamName = "aiojobs-default"
	draft      = ".new" // ends the name of a file that is being written
)

// Format 1 lacks only what can be added: the receipts, and the headers that an older
// aiojobs would ignore, and so must not meet.
const (
	format    = "2"
	oldFormat = "1"
)

var formatLine = regexp.MustCompile(`^aiojobs store (\d+)$`)

// Exists reports whether there is a store in dir.
func Exists(dir string) (bool, error) {
	found, err := inspect(dir)
	return found != none, err
}

// What inspect finds, if not a format.
const (
	none    = ""
	garbled = "garbled"
)

// inspect returns the format of the store in dir. It changes nothing, since dir may be
// something else of the user's.
func inspect(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return none, err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() != hostLock && e.Name() != workerLock && e.Name() != formatFile+draft
	}) {
		return none, nil
	}
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return none, err
	}
	if found := formatLine.FindStringSubmatch(strings.TrimSpace(string(text))); found != nil {
		if found[1] != format && found[1] != oldFormat {
			return none, fmt.Errorf("the store in %s has format %q, and this aiojobs reads only formats %s and %s; use the aiojobs that made it. If there is none, the store is damaged: remove the file %s in it",
				dir, found[1], oldFormat, format, formatFile)
		}
		return found[1], nil
	}
	if exists(filepath.Join(dir, hostLock)) && exists(filepath.Join(dir, streamDir)) {
		return garbled, nil
	}
	return none, fmt.Errorf("%s is not empty and is not an aiojobs store; give --dir a directory of its own", dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// prepare makes sure that dir is a store, or may become one, and is private.
func prepare(dir string, create bool) error {
	if found, err := Exists(dir); err != nil {
		return err
	} else if !found && !create {
		return fmt.Errorf("there is no store in %s; submit or run a file first, or name another with --dir", dir)
	}
	return private.MakeDir(dir)
}

// replaceFile writes a file so that it is never seen in part.
func replaceFile(path string, data []byte) error {
	f, err := os.OpenFile(path+draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return err
	}
	return os.Rename(f.Name(), path)
}

// Anchor describes a file of the open store in dir that is never written or replaced.
func Anchor(dir string) (fs.FileInfo, error) { return os.Stat(filepath.Join(dir, hostLock)) }

// StandIn returns a store to look at in place of that in dir. Opening one of the old format
// would convert it, so for that it is a copy, which lasts until discard.
func StandIn(dir string) (standIn string, discard func(), err error) {
	if found, err := inspect(dir); found != oldFormat {
		return dir, func() {}, err
	}
	if standIn, err = os.MkdirTemp("", "aiojobs-copy-"); err != nil {
		return "", nil, err
	}
	discard = func() { _ = os.RemoveAll(standIn) }
	if err := os.CopyFS(standIn, os.DirFS(dir)); err != nil {
		discard()
		return "", nil, fmt.Errorf("copying the store in %s, to leave its format as it is: %w", dir, err)
	}
	return standIn, discard, nil
}
