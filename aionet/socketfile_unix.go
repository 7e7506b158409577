//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package aionet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A live server's socket turns a probe of the wrong type away with EPROTOTYPE. So it
// sees no client, and is not taken for dead before it listens or while its backlog is full.
const probeNetwork = "unixgram"

func refused(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

// lockFolderOf does without the lock if it cannot have it within a second: other
// servers hold it only for a moment.
func lockFolderOf(ctx context.Context, path string) (unlock func()) {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return func() {}
	}
	fd := int(folder.Fd())
	for range 1000 {
		if err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return func() {
		_ = syscall.Flock(fd, syscall.LOCK_UN) // a forked child may have a copy of fd
		folder.Close()
	}
}
