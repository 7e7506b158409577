package aionet

import (
	"errors"
	"io"
	"net"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/driver"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/poll"
)

// A task whose peer never makes it wait would keep the loop for as long as Pace
// allows, which is long for a server, and for ever on virtual time. So work is charged
// to the endpoint, in units of very roughly 200 ns, and a task that has spent the
// budget without suspending yields.
const (
	budget        = 1024
	callCost      = 1
	transportCost = 8
	bytesPerUnit  = 1024
)

// An endpoint is what connections, listeners and packet sockets share: their place
// in a loop, and the tasks that wait for them. What lies under it never blocks: it
// gives poll.ErrAgain, and later calls Readable or Writable.
type endpoint struct {
	host          *host
	link          list.Node[io.Closer] // linked while open
	local, remote net.Addr

	// source is told how many wait for it. It is nil if only tasks can end a wait.
	source           interface{ Expect(delta int) }
	readers, writers aio.WaitQueue
	onWritable       func() // for the transport
	resume           func() // for what lies above it
	spent            int
}

// blocked reports whether an operation must wait and be tried again.
func blocked(err error) bool {
	return err == poll.ErrAgain //nolint:errorlint // it is never wrapped
}

func (e *endpoint) Readable() { e.readers.WakeAll() }

func (e *endpoint) Writable() {
	if e.onWritable != nil {
		e.onWritable()
	}
	if e.resume != nil {
		e.resume()
	}
	e.writers.WakeAll()
}

// register sees that owner is closed when the loop ends.
func (e *endpoint) register(owner io.Closer) {
	e.link.Value = owner
	e.host.open.PushBack(&e.link)
}

func (e *endpoint) closed() bool { return !e.link.Linked() }

// close wakes the waiting tasks and calls release, unless e is closed already.
func (e *endpoint) close(release func() error) error {
	if e.closed() {
		return e.fail("close", net.ErrClosed)
	}
	e.host.open.Remove(&e.link)
	e.readers.WakeAll()
	e.writers.WakeAll()
	return e.fail("close", release())
}

// begin opens every call that may suspend, and returns the fault that a test has for it.
func (e *endpoint) begin(co *aio.Co, op string) error {
	err := e.admit(co, op)
	if err == nil {
		e.charge(co)
	}
	return err
}

// admit is begin for a call that takes its turn before it is charged.
func (e *endpoint) admit(co *aio.Co, op string) error {
	return e.fail(op, driver.Begin(co, e.host.loop))
}

func (e *endpoint) charge(co *aio.Co) {
	e.spent += callCost
	e.ration(co)
	co.Pace()
}

// ration yields if the budget is spent.
func (e *endpoint) ration(co *aio.Co) {
	if e.spent >= budget {
		e.spent = 0
		co.Yield()
	}
}

// settled reports whether an attempt that moved n bytes is the last. If it was
// blocked instead, settled first waits in q until another is worth making.
//
// The callers loop, and do not pass a function in: after a system call or a switch
// of tasks, the processor mispredicts the return from every frame on the stack.
func (e *endpoint) settled(co *aio.Co, q *aio.WaitQueue, n int, err error) bool {
	if !blocked(err) {
		e.spent += transportCost + n/bytesPerUnit
		return true
	}
	e.expect(1)
	defer e.expect(-1)
	e.spent = 0
	q.Wait(co, nil)
	return false
}

func (e *endpoint) expect(delta int) {
	if e.source != nil {
		e.source.Expect(delta)
	}
}

// fail describes err as package net would. Nil and the ends of a stream stay bare.
func (e *endpoint) fail(op string, err error) error {
	if err == nil {
		return nil
	}
	return e.describe(op, err)
}

func (e *endpoint) describe(op string, err error) error {
	if op == "read" && (err == io.EOF || err == io.ErrUnexpectedEOF) { //nolint:errorlint // only the bare ones
		return err
	}
	if _, described := errors.AsType[*net.OpError](err); described {
		return err
	}
	if e.remote == nil {
		return &net.OpError{Op: op, Net: networkOf(e.local), Addr: e.local, Err: err}
	}
	return &net.OpError{Op: op, Net: networkOf(e.remote), Source: e.local, Addr: e.remote, Err: err}
}

// networkOf allows for an adopted connection that has no address.
func networkOf(addr net.Addr) string {
	if addr == nil {
		return ""
	}
	return addr.Network()
}
