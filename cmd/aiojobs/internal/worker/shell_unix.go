//go:build unix

package worker

import (
	"os"
	"sync"
	"syscall"
)

const shell = "/bin/sh"

var shellAttr = sync.OnceValue(func() *syscall.SysProcAttr {
	attr := new(syscall.SysProcAttr)
	dieWithParent(attr)
	// A job that prompts on the terminal would be suspended for good. In a session
	// of its own it has no terminal, and fails at once.
	if tty, err := os.Open("/dev/tty"); err == nil {
		tty.Close()
		attr.Setsid = true
	}
	return attr
})
