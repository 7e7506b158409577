//go:build !unix

package worker

import "syscall"

const shell = "sh"

var shellAttr *syscall.SysProcAttr
