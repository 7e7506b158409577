package aioexec

import (
	"bytes"
	"errors"

	"github.com/aio-go/aio"
)

var errOwnStdin = errors.New("aioexec: the input comes from cmd.Stdin; leave that nil to write it to the Process")

// An inputStep is a write or the close. Each runs on a goroutine, after the one
// before it, and ends at the latest when the command's exit closes the pipe.
type inputStep struct {
	done chan struct{}
	err  error
}

func (p *Process) queueInput(do func() error) *inputStep {
	before, step := p.lastInput, &inputStep{done: make(chan struct{})}
	p.lastInput = step
	go func() {
		defer close(step.done)
		if before != nil {
			<-before.done
		}
		step.err = do()
	}()
	return step
}

// Write writes b to the command's standard input, and suspends until the pipe has
// taken all of it. It fails once the input is closed or the command has exited.
//
// If cancelled, Write never tears the input: either none of b is written, or all of
// it still goes out ahead of any later write.
func (p *Process) Write(co *aio.Co, b []byte) error {
	co.Checkpoint()
	if p.stdin == nil {
		return errOwnStdin
	}
	// Waiting here keeps cancelled writes from piling up.
	for p.lastInput != nil && !closed(p.lastInput.done) {
		aio.Recv(co, p.lastInput.done)
	}
	b = bytes.Clone(b)
	step := p.queueInput(func() error {
		_, err := p.stdin.Write(b)
		return err
	})
	aio.Recv(co, step.done)
	return step.err
}

// CloseInput ends the command's standard input after what has been written. It
// never suspends.
func (p *Process) CloseInput() {
	if p.stdin != nil {
		p.queueInput(p.stdin.Close)
	}
}
