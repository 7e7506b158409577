package queue

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	formatFile   = "format"
	formatPrefix = "aiojobs store "
	lockFile     = "lock"
	newFormat    = formatFile + ".new"
)

// claimStore makes sure that dir is a store, private to this user, and locks it. The
// system drops the lock when the process dies.
func claimStore(dir string, create bool) (*flock.Flock, error) {
	isNew, err := inspectStore(dir)
	if err != nil {
		return nil, err
	}
	if isNew && !create {
		return nil, fmt.Errorf("there is no store in %s; submit or run a file first, or name another with --dir", dir)
	}
	if err := makePrivate(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("the store in %s is in use by another aiojobs; wait for it, use another --dir, or share a queue with --nats", dir)
	}
	if isNew {
		if err := writeFormat(dir); err != nil {
			return nil, errors.Join(err, lock.Unlock())
		}
	}
	return lock, nil
}

// inspectStore reports whether a store has yet to be made in dir. It changes nothing,
// since dir may be something else of the user's.
func inspectStore(dir string) (isNew bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	isNew = true
	for _, e := range entries {
		isNew = isNew && (e.Name() == lockFile || e.Name() == newFormat)
	}
	if isNew {
		return true, nil
	}
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	found, isStore := strings.CutPrefix(strings.TrimSpace(string(text)), formatPrefix)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return false, err
	case !isStore:
		return false, fmt.Errorf("%s is not empty and is not an aiojobs store; give --dir a directory of its own", dir)
	case found != format:
		return false, wrongFormat("the store in "+dir, found)
	}
	return false, nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if !ownedByUser(info) {
		return fmt.Errorf("%s belongs to another user, who could put commands in it; use a --dir of your own", dir)
	}
	return os.Chmod(dir, 0o700)
}

func writeFormat(dir string) error {
	f, err := os.OpenFile(filepath.Join(dir, newFormat), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, formatPrefix+format)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(dir, formatFile))
}
