package memnet

import (
	"io"
	"net"
	"strconv"
	"syscall"
)

// Name is the network that [Names] implements.
const Name = "memory"

type name string

func (name) Network() string  { return Name }
func (n name) String() string { return string(n) }

// Names is a Network within one loop, on which nothing takes time and any name is an address.
type Names map[string]*named

type named struct {
	Listener
	dials int
}

// Listen claims a name.
func (ns Names) Listen(_, address string) (*Listener, error) {
	if ns[address] != nil {
		return nil, &net.OpError{Op: "listen", Net: Name, Addr: name(address), Err: syscall.EADDRINUSE}
	}
	n := &named{Listener: Listener{Socket: Socket{Local: name(address)}, Release: func() { delete(ns, address) }}}
	ns[address] = n
	return &n.Listener, nil
}

// Dial connects to a name.
func (ns Names) Dial(_, address string) (*Stream, error) {
	n := ns[address]
	if n == nil {
		return nil, &net.OpError{Op: "dial", Net: Name, Addr: name(address), Err: syscall.ECONNREFUSED}
	}
	n.dials++
	client, server := Pipe(address+"#"+strconv.Itoa(n.dials), address)
	n.Offer(server)
	return client, nil
}

// Pipe returns the two ends of a connection on which nothing takes time.
func Pipe(near, far string) (a, b *Stream) {
	a, b = &Stream{Socket: Socket{Local: name(near)}}, &Stream{Socket: Socket{Local: name(far)}}
	a.Link, b.Link = direct{b}, direct{a}
	Join(a, b)
	return a, b
}

type direct struct{ to *Stream }

func (d direct) Send(p []byte) { d.to.Arrive(len(p)) }
func (d direct) CloseWrite()   { d.to.EndReads(io.EOF) }

func (d direct) Close(reset bool) {
	if reset {
		d.to.EndReads(syscall.ECONNRESET)
	}
	d.to.EndReads(io.EOF)
	d.to.EndWrites(syscall.EPIPE)
}
