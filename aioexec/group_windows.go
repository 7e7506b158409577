package aioexec

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

// stopCode is the exit code of the processes that are stopped: that of a Ctrl-C.
const stopCode = uint32(windows.STATUS_CONTROL_C_EXIT)

// Package syscall closes the handle of the first thread, so ResumeThread cannot be used.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// A group is a job object, which holds a command and the processes that it starts.
// They die when its handle is closed, and so with this program.
type group struct{ job windows.Handle }

func (g *group) start(cmd *exec.Cmd) (err error) {
	if g.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return fmt.Errorf("aioexec: making a job object: %w", err)
	}
	defer func() {
		if err != nil {
			g.release()
		}
	}()
	if err := g.setLimits(); err != nil {
		return fmt.Errorf("aioexec: setting up a job object: %w", err)
	}

	// It starts suspended, so that it can start nothing before it is in the job.
	attr := cmd.SysProcAttr
	resume := attr.CreationFlags&windows.CREATE_SUSPENDED == 0
	attr.CreationFlags |= windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := g.admit(cmd.Process, resume); err != nil {
		_ = cmd.Process.Kill()
		return errors.Join(fmt.Errorf("aioexec: putting the command in a job object: %w", err), cmd.Wait())
	}
	return nil
}

func (g *group) setLimits() error {
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	return withAddress(limits, func(address uintptr, size uint32) error {
		_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, address, size)
		return err
	})
}

func (g *group) admit(p *os.Process, resume bool) (err error) {
	noHandle := p.WithHandle(func(process uintptr) {
		if err = windows.AssignProcessToJobObject(g.job, windows.Handle(process)); err != nil || !resume {
			return
		}
		if status, _, _ := resumeProcess.Call(process); status != 0 {
			err = windows.NTStatus(status)
		}
	})
	return errors.Join(noHandle, err)
}

// accounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type accounting struct {
	_      [4]int64 // times
	_, _   uint32   // page faults, and all processes so far
	active uint32
	_      uint32 // those ended by a limit
}

func (g *group) alive(bool) bool {
	info := new(accounting)
	err := withAddress(info, func(address uintptr, size uint32) error {
		return windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation, address, size, nil)
	})
	return err == nil && info.active > 0
}

// withAddress is for calls that take an address as a number, which the runtime would
// not update if it moved the value.
func withAddress[T any](value *T, call func(address uintptr, size uint32) error) error {
	var pinner runtime.Pinner
	pinner.Pin(value)
	defer pinner.Unpin()
	return call(uintptr(unsafe.Pointer(value)), uint32(unsafe.Sizeof(*value)))
}

func (g *group) holdAtExit() bool    { return false }
func (g *group) mustBeWatched() bool { return false }
func (g *group) terminate()          { g.kill() }
func (g *group) kill()               { _ = windows.TerminateJobObject(g.job, stopCode) }
func (g *group) release()            { _ = windows.CloseHandle(g.job) }

func diedOfStop(state *os.ProcessState) bool { return uint32(state.ExitCode()) == stopCode }
