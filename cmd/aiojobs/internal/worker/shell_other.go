//go:build !unix

package worker

import "syscall"

const shell = "sh"

func shellAttr() *syscall.SysProcAttr { return nil }
