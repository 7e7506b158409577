package machine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/aio-go/aio/cmd/aiojobs/internal/private"
)

// LockDir returns where the workers of shared queues keep their locks. It does not
// follow $TMPDIR, which cron and a login may set differently.
func LockDir() string {
	parent := "/tmp"
	if info, err := os.Stat(parent); err != nil || !info.IsDir() {
		parent = os.TempDir()
	}
	return filepath.Join(parent, fmt.Sprint("aiojobs-running-", os.Getuid()))
}

// tryLock returns nil if the file is locked already. A file that is there and not locked
// is stale: it tells of a worker that died.
func tryLock(path string) (lock *flock.Flock, stale bool, err error) {
	// Each time, since /tmp may have been tidied.
	if err := private.MakeDir(filepath.Dir(path)); err != nil {
		return nil, false, err
	}
	for {
		_, err := os.Lstat(path)
		lock, stale = flock.New(path), err == nil
		if locked, err := lock.TryLock(); !locked {
			return nil, false, err
		}
		held, err := lock.Stat()
		if named, _ := os.Lstat(path); err == nil && os.SameFile(held, named) {
			return lock, stale, nil
		}
		// Its last owner has removed the file meanwhile.
		if err := errors.Join(err, lock.Unlock()); err != nil {
			return nil, false, err
		}
	}
}
