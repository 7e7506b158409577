package aiosim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type faultKind uint8

const (
	partitioning faultKind = iota
	cutting                // a partition in one direction
	resetting
	stalling
	degrading
	pausing
	shuttingDown
	crashing
	faultKinds
)

// A fault is something that is done to hosts, by hand or by Chaos. The functions that make
// one return nil if it would do nothing.
type fault struct {
	kind   faultKind
	text   string
	hosts  []*Host
	begin  func()
	undo   func()                    // nil if nothing is to be undone
	severs func(from, to *Host) bool // nil unless it is a partition

	sim   *Sim
	entry *entry
	timer event
}

// Partition cuts the hosts of side off from all the rest, the scenario's among them, until
// repair is called. TCP's data and dials are held until then, so calls time out. UDP is lost.
func (s *Sim) Partition(side ...*Host) (repair func()) {
	if !s.accepts("Partition", side...) {
		return func() {}
	}
	if len(side) == 0 {
		panic("aiosim: Partition was given no host; name those to cut off")
	}
	return s.byHand(partition(slices.Clone(side), nil, true, true))
}

// Cut is [Sim.Partition] for only what from sends to to. Any partition can be made of cuts.
func (s *Sim) Cut(from, to *Host) (repair func()) {
	if !s.accepts("Cut", from, to) {
		return func() {}
	}
	if from == to {
		panic(fmt.Sprintf("aiosim: Cut was given host %q twice; a host can always reach itself", from.name))
	}
	return s.byHand(partition([]*Host{from}, []*Host{to}, true, false))
}

// Reset resets the host's connections, at both ends. The data on its way is lost.
func (h *Host) Reset() { h.afflict("Reset", reset) }

// Stall holds the data of the connections that the host has now, in both directions, until
// resume is called. New connections work.
func (h *Host) Stall() (resume func()) { return h.afflict("Stall", stall) }

// Degrade makes the host's network lossy until repair is called. Its datagrams are lost,
// repeated and delayed, and its TCP data is delayed, by up to half a second.
func (h *Host) Degrade() (repair func()) { return h.afflict("Degrade", degrade) }

// Pause freezes the host until resume is called, as a stopped virtual machine or a long
// collection would. Time passes, dials to it succeed, and data waits in its sockets.
func (h *Host) Pause() (resume func()) { return h.afflict("Pause", pause) }

// Heal ends chaos and every fault that lasts, and restarts the hosts that chaos has brought
// down. Those that were crashed or stopped by hand stay down.
func (s *Sim) Heal() {
	if s.accepts("Heal") {
		s.journal.note(s.running(), "heal")
		s.endFaults()
	}
}

func (h *Host) afflict(call string, with func(*Host) *fault) (end func()) {
	if !h.accepts(call) {
		return func() {}
	}
	return h.sim.byHand(with(h))
}

func (s *Sim) byHand(f *fault) (end func()) {
	if f == nil {
		return func() {}
	}
	s.inflict(f, nil)
	return func() {
		if s.accepts("the end of a fault") {
			f.end()
		}
	}
}

// inflict begins f. id is nil for a fault by hand.
func (s *Sim) inflict(f *fault, id *faultID) {
	f.sim, f.entry = s, s.journal.fault(f, id)
	if f.undo != nil {
		s.lasting = append(s.lasting, f)
	}
	if f.begin != nil {
		f.begin()
	}
}

func (f *fault) end() {
	s := f.sim
	if i := slices.Index(s.lasting, f); i >= 0 {
		s.lasting = slices.Delete(s.lasting, i, i+1)
		s.agenda.drop(&f.timer)
		s.journal.finish(f.entry)
		f.undo()
	}
}

func (s *Sim) endFaults() {
	for _, st := range s.storms {
		s.agenda.drop(&st.timer)
	}
	for len(s.lasting) > 0 {
		s.lasting[0].end()
	}
}

// partition cuts side off from others, or from all the rest if that is nil, in one direction
// or both.
func partition(side, others []*Host, outward, inward bool) *fault {
	crosses := func(near, far *Host) bool {
		return slices.Contains(side, near) && !slices.Contains(side, far) && (others == nil || slices.Contains(others, far))
	}
	near, far := names(side), "the rest"
	if others != nil {
		far = names(others)
	}
	f := &fault{kind: cutting, hosts: side, undo: side[0].sim.release, severs: func(from, to *Host) bool {
		return outward && crosses(from, to) || inward && crosses(to, from)
	}}
	switch {
	case outward && inward:
		f.kind, f.text = partitioning, fmt.Sprintf("partition %s from %s", near, far)
	case outward:
		f.text = fmt.Sprintf("cut the way from %s to %s", near, far)
	default:
		f.text = fmt.Sprintf("cut the way from %s to %s", far, near)
	}
	return f
}

func names(hosts []*Host) string {
	all := make([]string, len(hosts))
	for i, h := range hosts {
		all[i] = h.name
	}
	return strings.Join(all, ", ")
}

func (h *Host) connections() []*end {
	if h.life == nil {
		return nil
	}
	return slices.Collect(h.life.ends.All())
}

func reset(h *Host) *fault {
	ends := h.connections()
	if len(ends) == 0 {
		return nil
	}
	return &fault{kind: resetting, text: "reset the connections of " + h.name, hosts: []*Host{h}, begin: func() {
		for _, e := range ends {
			e.sever()
		}
	}}
}

func stall(h *Host) *fault {
	ends := h.connections()
	if len(ends) == 0 {
		return nil
	}
	add := func(n int) {
		for _, e := range ends {
			e.stalls += n
			e.peer.stalls += n
		}
	}
	return &fault{kind: stalling, text: "stall the connections of " + h.name, hosts: []*Host{h}, begin: func() { add(1) }, undo: func() {
		add(-1)
		h.sim.release()
	}}
}

func degrade(h *Host) *fault {
	return &fault{kind: degrading, text: "degrade the network of " + h.name, hosts: []*Host{h}, undo: func() {}}
}

func pause(h *Host) *fault {
	l := h.life
	if l == nil {
		return nil
	}
	return &fault{kind: pausing, text: "pause " + h.name, hosts: []*Host{h}, begin: func() { l.pauses++ }, undo: func() {
		l.pauses--
		l.wake()
	}}
}

func shutDown(h *Host) *fault {
	if h.life == nil || h.life.stopping {
		return nil
	}
	return &fault{kind: shuttingDown, text: "stop " + h.name, hosts: []*Host{h}, begin: h.stop}
}

func crash(h *Host) *fault {
	if h.life == nil {
		return nil
	}
	return &fault{kind: crashing, text: "crash " + h.name, hosts: []*Host{h}, begin: func() {
		h.again = false
		h.life.crash()
	}}
}

// severed reports whether a partition lies between two hosts.
func (s *Sim) severed(from, to *Host) bool {
	for _, f := range s.lasting {
		if f.severs != nil && f.severs(from, to) {
			return true
		}
	}
	return false
}

// degraded reports whether the way between two hosts is lossy.
func (s *Sim) degraded(from, to *Host) bool {
	for _, f := range s.lasting {
		if f.kind == degrading && from != to && (f.hosts[0] == from || f.hosts[0] == to) {
			return true
		}
	}
	return false
}

// latency returns how long a message is to take.
func (s *Sim) latency(d *dice, from, to *Host) time.Duration {
	latency := d.between(s.leastLatency, s.mostLatency)
	if s.degraded(from, to) && d.oneIn(3) {
		latency += d.between(0, 500*time.Millisecond)
	}
	return latency
}
