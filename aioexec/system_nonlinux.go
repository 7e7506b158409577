//go:build unix && !linux

package aioexec

import (
	"errors"
	"os"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

// Only Linux has a handle for a process group.
type handle struct{}

func (handle) open(*os.Process)            {}
func (handle) valid() bool                 { return false }
func (handle) signal(syscall.Signal) error { return errors.ErrUnsupported }
func (handle) close()                      {}
