package aiosim

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/memnet"
)

// One write in splitEvery arrives in two parts, and most of those that no packet could hold.
const (
	splitEvery = 12
	packetSize = 1460
)

type listener struct {
	memnet.Listener
	private bool // it is on the loopback address
}

type segmentKind uint8

const (
	data segmentKind = iota
	syn
	synAck
	fin
	rst
)

var segmentNames = [...]string{syn: "connect", synAck: "accept", fin: "close", rst: "reset"}

// A segment is something on its way over a connection.
type segment struct {
	due   time.Duration
	kind  segmentKind
	size  int
	entry *entry
}

// An end is one end of a connection, and the [memnet.Link] that carries what it sends.
type end struct {
	stream memnet.Stream
	host   *Host
	life   *life           // nil until a dial has come to it
	link   list.Node[*end] // in the life's ends, until this one is closed or reset
	peer   *end
	dice   dice

	out    queue[segment]
	timer  event // for the first of out, unless that is held
	held   bool
	stalls int
	shut   bool  // fin has been sent
	reset  bool  // rst has been sent or received, and nothing more will be
	cause  error // what an rst that comes now will mean
}

// Listen is for aionet.
func (l *life) Listen(network, address string) (*memnet.Listener, error) {
	at, err := bind(l, l.listeners, network, address)
	if err != nil {
		return nil, l.refuse("listen", network, address, err)
	}
	ln := &listener{private: at.Addr() == loopback}
	ln.Local, ln.Loop, ln.Release = net.TCPAddrFromAddrPort(at), l, func() { delete(l.listeners, at.Port()) }
	l.listeners[at.Port()] = ln
	return &ln.Listener, nil
}

// Dial is for aionet.
func (l *life) Dial(network, address string) (*memnet.Stream, error) {
	h, to, err := l.resolve(network, address)
	if err != nil {
		return nil, l.refuse("dial", network, address, err)
	}
	client, server := l.newEnd(l.host, netip.AddrPortFrom(l.host.source(to), l.host.nextPort())), l.newEnd(h, to)
	client.peer, server.peer, client.stream.Connecting = server, client, true
	memnet.Join(&client.stream, &server.stream)
	client.open(l)
	client.signal(syn)
	return &client.stream, nil
}

func (l *life) newEnd(h *Host, at netip.AddrPort) *end {
	e := &end{host: h, dice: l.socketDice(), cause: syscall.ECONNRESET}
	e.stream.Local, e.stream.Link, e.link.Value, e.timer.step = net.TCPAddrFromAddrPort(at), e, e, e
	return e
}

func (e *end) open(l *life) {
	e.life, e.stream.Loop = l, l
	l.ends.PushBack(&e.link)
}

// retire reports whether e was open.
func (e *end) retire() bool {
	open := e.link.Linked()
	if open {
		e.life.ends.Remove(&e.link)
	}
	return open
}

func (e *end) latency() time.Duration { return e.host.sim.latency(&e.dice, e.host, e.peer.host) }

func (e *end) Send(p []byte) {
	latency := e.latency()
	if len(p) > 1 && e.dice.oneIn(splitEvery) || len(p) > packetSize && !e.dice.oneIn(4) {
		if n, other := 1+e.dice.below(len(p)-1), e.latency(); other != latency {
			e.send(data, p[:n], min(latency, other))
			p, latency = p[n:], max(latency, other)
		}
	}
	e.send(data, p, latency)
}

func (e *end) CloseWrite() {
	if !e.shut {
		e.shut = true
		e.signal(fin)
	}
}

func (e *end) Close(reset bool) {
	if !e.retire() {
		return
	}
	if reset || e.stream.Unread() || e.stream.Connecting {
		e.sendReset()
	} else {
		e.CloseWrite()
	}
}

func (e *end) signal(kind segmentKind) { e.send(kind, nil, e.latency()) }

func (e *end) send(kind segmentKind, p []byte, latency time.Duration) {
	if e.reset {
		return
	}
	s := e.host.sim
	due := s.clock() + latency
	e.out.push(segment{due, kind, len(p), s.journal.sent(e.host, e.peer.host, segmentNames[kind], p)})
	if e.timer.slot == nil && !e.held {
		s.agenda.plan(&e.timer, due)
	}
}

func (e *end) sendReset() {
	e.signal(rst)
	e.reset = true
}

// abort resets the connection, after what has been sent so far.
func (e *end) abort() {
	e.sendReset()
	e.fail(syscall.ECONNRESET)
}

// sever resets the connection, and loses what is on its way.
func (e *end) sever() {
	if e.reset {
		return
	}
	for e.out.len() > 0 {
		e.host.sim.journal.lost(e.out.pop().entry)
	}
	e.host.sim.agenda.drop(&e.timer)
	e.abort()
}

func (e *end) fail(err error) {
	e.retire()
	e.reset = true
	e.stream.EndReads(err)
	e.stream.EndWrites(err)
}

// Run delivers the segments that are due, in order.
func (e *end) Run() {
	s := e.host.sim
	if e.held = e.stalls > 0 || s.severed(e.host, e.peer.host); e.held {
		s.held = append(s.held, e)
		return
	}
	for e.out.len() > 0 && e.out.front().due <= s.now {
		if seg := e.out.pop(); e.peer.receive(seg) {
			s.journal.finish(seg.entry)
		} else {
			s.journal.lost(seg.entry)
		}
	}
	if e.out.len() > 0 {
		s.agenda.plan(&e.timer, e.out.front().due)
	}
}

// release tries again the connections that were held up, now that a fault has ended.
func (s *Sim) release() {
	for _, e := range s.held {
		e.held = false
		s.agenda.plan(&e.timer, s.now+e.latency())
	}
	s.held = nil
}

// receive reports whether anything was there to take seg.
func (e *end) receive(seg segment) bool {
	switch {
	case seg.kind == syn:
		return e.answer()
	case !e.link.Linked():
		if seg.kind == data {
			e.sendReset()
		}
		return seg.kind != data
	case seg.kind == data:
		e.stream.Arrive(seg.size)
	case seg.kind == synAck:
		e.stream.Connect()
	case seg.kind == fin:
		e.stream.EndReads(io.EOF)
		e.cause = syscall.EPIPE
	default:
		e.fail(e.cause)
	}
	return true
}

// answer is the arrival of a dial.
func (e *end) answer() bool {
	if !e.peer.link.Linked() { // the dialler has given up
		e.reset = true
		return false
	}
	at, l := e.stream.Local.(*net.TCPAddr).AddrPort(), e.host.life
	why := "is down"
	if l != nil {
		switch ln := l.listeners[at.Port()]; {
		case ln == nil:
			why = "does not listen on that port"
		case ln.private && !at.Addr().IsLoopback():
			why = "listens on that port only at localhost"
		default:
			e.open(l)
			e.signal(synAck)
			ln.Offer(&e.stream)
			return true
		}
	}
	e.peer.cause = fmt.Errorf("%w: host %q %s", syscall.ECONNREFUSED, e.host.name, why)
	e.sendReset()
	return false
}
