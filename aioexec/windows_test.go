//go:build windows

package aioexec_test

import (
	"strconv"

	"golang.org/x/sys/windows"
)

// running reports whether a process exists and has no exit code yet.
func running(pid string) bool {
	const stillActive = 259
	id, _ := strconv.Atoi(pid)
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(id))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(process)
	var code uint32
	return windows.GetExitCodeProcess(process, &code) != nil || code == stillActive
}
