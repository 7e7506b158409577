package aiosim

import (
	"bytes"
	"net"
	"net/netip"
	"syscall"

	"github.com/aio-go/aio/internal/memnet"
)

// maxDatagram is the most that UDP carries over IPv4.
const maxDatagram = 65507

// A mailbox is a UDP socket.
type mailbox struct {
	memnet.Packets
	life *life
	at   netip.AddrPort
	dice dice
}

// A datagram is one on its way.
type datagram struct {
	sender, receiver *Host
	from, to         netip.AddrPort
	data             []byte
	doomed           bool
	entry            *entry
	timer            event
}

// ListenPacket is for aionet.
func (l *life) ListenPacket(network, address string) (*memnet.Packets, error) {
	at, err := bind(l, l.mailboxes, network, address)
	if err != nil {
		return nil, l.refuse("listen", network, address, err)
	}
	m := &mailbox{life: l, at: at, dice: l.socketDice()}
	m.Local, m.Loop, m.Send, m.Release = net.UDPAddrFromAddrPort(at), l, m.send, func() { delete(l.mailboxes, at.Port()) }
	l.mailboxes[at.Port()] = m
	return &m.Packets, nil
}

func (m *mailbox) send(p []byte, to netip.AddrPort) error {
	h, s := m.life.host, m.life.host.sim
	receiver, to, err := m.life.route(to)
	switch {
	case err != nil:
		return m.life.refuse("write", "udp", to.String(), err)
	case m.life.unplugged:
		return syscall.ENETDOWN
	case len(p) > maxDatagram:
		return syscall.EMSGSIZE
	case m.at.Addr() == loopback && receiver != h:
		return syscall.EINVAL
	}
	lossy, copies := s.degraded(h, receiver), 1
	if lossy && m.dice.oneIn(4) {
		copies++
	}
	for range copies {
		d := &datagram{
			sender: h, receiver: receiver, from: netip.AddrPortFrom(h.source(to), m.at.Port()), to: to, data: bytes.Clone(p),
			doomed: s.severed(h, receiver) || lossy && m.dice.oneIn(3), entry: s.journal.sent(h, receiver, "", p),
		}
		d.timer.step = d
		s.agenda.plan(&d.timer, s.clock()+s.latency(&m.dice, h, receiver))
	}
	return nil
}

// Run delivers d.
func (d *datagram) Run() {
	s := d.sender.sim
	var m *mailbox
	if l := d.receiver.life; l != nil && !d.doomed && !s.severed(d.sender, d.receiver) {
		m = l.mailboxes[d.to.Port()]
	}
	if m != nil && (m.at.Addr() != loopback || d.to.Addr() == loopback) && m.Arrive(d.data, d.from) {
		s.journal.finish(d.entry)
	} else {
		s.journal.lost(d.entry)
	}
}
