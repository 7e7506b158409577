package aioexec

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/aio-go/aio"
)

var (
	errOwnStdin    = errors.New("aioexec: the input comes from cmd.Stdin; leave that nil to write it to the Process")
	errInputClosed = fmt.Errorf("aioexec: Write after CloseInput: %w", fs.ErrClosed)
)

// An input is the pipe under a Process's aioio.Writer. It keeps its error from the
// Writer, which would log each cancelled write that the command's stop then cuts off.
type input struct {
	pipes *pipes
	err   error
}

func (in *input) Write(b []byte) (int, error) {
	if in.err == nil {
		if _, in.err = in.pipes.input.Write(b); in.err != nil {
			in.pipes.noteHangUp()
		}
	}
	return len(b), nil
}

// Write writes b to the command's standard input, and suspends until the pipe has
// taken all of it. It fails once the input is closed or the command has exited.
//
// If cancelled, Write never tears the input: either none of b is written, or all of
// it still goes out ahead of any later write.
func (p *Process) Write(co *aio.Co, b []byte) error {
	co.Checkpoint()
	if p.inputErr != nil {
		return p.inputErr
	}
	if _, err := p.writer.Write(co, b); err != nil {
		return err
	}
	return p.input.err
}

// CloseInput ends the command's standard input after what has been written. It
// never suspends.
func (p *Process) CloseInput() {
	if p.inputErr != nil {
		return
	}
	p.inputErr = errInputClosed
	p.tasks.Go(func(co *aio.Co) error {
		_ = p.writer.Flush(co) // a write's error is for Write to return
		p.child.pipes.closeProcessInput()
		return nil
	}).Named("aioexec CloseInput")
}
