package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/machine"
)

// suspendOnRequest makes Ctrl-Z stop the jobs along with aiojobs, until it is cancelled.
func (w *workers) suspendOnRequest(co *aio.Co, m *machine.Machine) error {
	if signal.Ignored(syscall.SIGTSTP) {
		return nil
	}
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTSTP)
	defer signal.Stop(stops)
	for {
		aio.Recv(co, stops)
		if err := w.suspend(co, m); err != nil {
			return err
		}
		select {
		case <-stops: // pressed again while the jobs were being stopped
		default:
		}
	}
}

func (w *workers) suspend(co *aio.Co, m *machine.Machine) error {
	resumePool := w.pool.Pause()
	defer resumePool()
	resumeJobs := m.Suspend(co)
	defer resumeJobs()

	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	// Go gives no way back to the default action of SIGTSTP.
	if err := syscall.Kill(os.Getpid(), syscall.SIGSTOP); err != nil {
		return err
	}
	aio.Recv(co, continued)
	return nil
}
