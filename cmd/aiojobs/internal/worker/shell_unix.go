//go:build unix && !linux

package worker

import "syscall"

const shell = "/bin/sh"

var shellAttr = &syscall.SysProcAttr{Setsid: true}
