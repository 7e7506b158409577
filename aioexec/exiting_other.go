//go:build !linux

package aioexec

import "os"

// Only Linux shows that a process has begun its exit.
func exiting(*os.Process) bool { return false }
