package aioexec

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB of sys/proc.h.
const zombie = 5

// awaitZombie uses a kqueue, since waitid here also returns for a suspended process.
func awaitZombie(pid int) bool {
	queue, err := unix.Kqueue()
	if err != nil {
		return false
	}
	defer unix.Close(queue)
	watch := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	if _, err := unix.Kevent(queue, watch, nil, nil); err != nil {
		return errors.Is(err, unix.ESRCH) // it has exited already
	}
	for {
		if _, err := unix.Kevent(queue, nil, watch, nil); !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

// anyRunning reports whether a group has a member that is no zombie, if that can be known.
func anyRunning(group int) (running, known bool) {
	members, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	return slices.ContainsFunc(members, func(p unix.KinfoProc) bool { return p.Proc.P_stat != zombie }), err == nil
}
