package aioexec

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// bufferSize is what a pipe usually holds, and maxPipe the most that it can be made to.
	bufferSize = 64 << 10
	maxPipe    = 1 << 20

	// quiet is how long a pipe is read in vain before it is taken from a process that
	// has left the group.
	quiet = 250 * time.Millisecond

	// slowWrite is the age at which a write is taken to be blocked.
	slowWrite = 20 * time.Millisecond
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// A drain copies one pipe of output to its writer.
type drain struct {
	from  *os.File
	to    io.Writer
	cut   atomic.Bool   // only what the pipe already holds is still wanted
	steps atomic.Uint32 // is odd during a read
	done  chan struct{}

	dropped atomic.Bool               // the writer is the caller's again
	writing atomic.Pointer[time.Time] // since when, during a write

	// These are set before done is closed.
	whole bool
	err   error
}

func (d *drain) copy(hungUp func()) {
	if f, ok := d.to.(*feed); ok {
		defer f.end()
	}
	defer close(d.done)
	defer d.from.Close()
	buf := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buf)

	// After the cut, one short read empties the pipe, and the next finds its end.
	for short, late := 0, 0; short < 2 && late <= maxPipe && d.err == nil; {
		cut := d.cut.Load()
		d.steps.Add(1)
		n, err := d.from.Read(buf[:])
		d.steps.Add(1)
		if err != nil {
			if d.whole = errors.Is(err, io.EOF); d.whole {
				hungUp()
			}
			return
		}
		if cut {
			if late += n; n < len(buf) {
				short++
			}
		}
		d.err = d.write(buf[:n])
	}
}

func (d *drain) write(b []byte) error {
	// This comes first, so that giveBack either sees the write or prevents it.
	d.writing.Store(new(time.Now()))
	defer d.writing.Store(nil)
	if len(b) == 0 || d.dropped.Load() {
		return nil
	}
	n, err := d.to.Write(b)
	if n != len(b) && err == nil {
		return io.ErrShortWrite
	}
	return err
}

// giveBack lets no more writes to the caller's writer begin. It waits for one that is
// under way, unless that is blocked.
func (d *drain) giveBack() {
	if _, ours := d.to.(*feed); ours {
		return
	}
	d.dropped.Store(true)
	for began := d.writing.Load(); began != nil && time.Since(*began) < slowWrite; began = d.writing.Load() {
		closedWithin(d.done, firstPoll)
	}
}

// await closes the pipe under a read that brings nothing. Time that is spent in the
// writer does not count, so a slow one loses no output.
func (d *drain) await(hurry <-chan struct{}) {
	for patience := quiet; !closed(d.done); {
		step := d.steps.Load()
		select {
		case <-d.done:
		case <-hurry:
			patience, hurry = moment, nil
		case <-time.After(patience):
			if step%2 == 1 && step == d.steps.Load() {
				d.from.Close()
			}
		}
	}
}
