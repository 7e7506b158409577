// Package private makes directories that no other user can reach into.
package private

import (
	"fmt"
	"os"
)

// MakeDir makes sure that dir exists, is this user's, and is closed to others.
func MakeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A link must be the user's too, or its owner could point it elsewhere.
	for _, stat := range []func(string) (os.FileInfo, error){os.Lstat, os.Stat} {
		if info, err := stat(dir); err != nil {
			return err
		} else if !ownedByUser(info) {
			return fmt.Errorf("%s belongs to another user, who could tamper with the jobs; aiojobs needs a directory of your own", dir)
		}
	}
	return os.Chmod(dir, 0o700)
}
