package worker

import "syscall"

// dieWithParent ends a job's shell if the worker is killed outright.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
