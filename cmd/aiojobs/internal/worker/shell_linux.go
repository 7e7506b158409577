package worker

import "syscall"

const shell = "/bin/sh"

// In a session of its own, a job that prompts on the terminal fails instead of
// hanging. Pdeathsig ends the shell if the worker is killed outright.
var shellAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
