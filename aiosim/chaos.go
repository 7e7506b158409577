package aiosim

import (
	"slices"
	"time"

	"github.com/aio-go/aio/internal/sched"
)

// Each call of Chaos takes one of these as the longest calm between two faults, and each
// fault takes one as its longest duration. So some seeds are stormy and some are mild.
var (
	calms     = []time.Duration{200 * time.Millisecond, 600 * time.Millisecond, 2 * time.Second}
	durations = []time.Duration{30 * time.Millisecond, 300 * time.Millisecond, time.Second, 5 * time.Second}
)

// A faultID names a fault of Chaos in every run of its seed.
type faultID struct{ storm, number int }

// A storm is a call of Chaos. What it draws does not depend on what the hosts do, so any of
// its faults can be left out, and the others stay as they were.
type storm struct {
	sim   *Sim
	hosts []*Host
	dice  dice
	kinds []faultKind
	calm  time.Duration
	last  faultID
	timer event
}

// Chaos causes faults from now until [Sim.Heal]: partitions, one-way too, resets, stalls,
// lossy networks, pauses, stops and crashes. Each seed turns on its own subset of those.
// Each fault ends by itself within five seconds, and a host that it has brought down is
// then restarted.
//
// The faults strike hosts, one or several at a time. If none is given, those are all that
// [Sim.Host] has started so far.
func (s *Sim) Chaos(hosts ...*Host) {
	if !s.accepts("Chaos", hosts...) {
		return
	}
	if len(hosts) == 0 {
		hosts = s.byAge[1:]
	}
	if len(hosts) == 0 {
		panic("aiosim: Chaos has no host to strike; start them with Sim.Host first")
	}
	st := &storm{sim: s, dice: s.dice(forChaos, uint64(len(s.storms))), last: faultID{storm: len(s.storms)}}
	for _, h := range hosts {
		if !slices.Contains(st.hosts, h) {
			st.hosts = append(st.hosts, h)
		}
	}
	st.dice.tape, st.timer.step = &s.plan.tape, st
	for len(st.kinds) == 0 {
		for kind := range faultKinds {
			if st.dice.oneIn(2) {
				st.kinds = append(st.kinds, kind)
			}
		}
	}
	st.calm = pick(&st.dice, calms)
	s.storms = append(s.storms, st)
	st.wait(0)
}

func pick[T any](d *dice, from []T) T { return from[d.below(len(from))] }

// wait mostly lets the last fault end before the calm begins. Were faults to pile up, the
// system would do nothing, and so nothing wrong.
func (st *storm) wait(lasts time.Duration) {
	if st.dice.oneIn(3) {
		lasts = 0
	}
	st.sim.agenda.plan(&st.timer, st.sim.now+lasts+st.dice.between(time.Millisecond, st.calm))
}

// Run strikes.
func (st *storm) Run() {
	d := &st.dice
	kind, lasts := pick(d, st.kinds), d.between(time.Millisecond, pick(d, durations))
	victims := []*Host{pick(d, st.hosts)}
	if d.oneIn(4) {
		for _, h := range st.hosts {
			if !d.oneIn(3) && h != victims[0] {
				victims = append(victims, h)
			}
		}
	}
	if kind == partitioning || kind == cutting {
		f := st.partition(kind, victims)
		st.strike(func() *fault { return f }, lasts)
	} else {
		for _, h := range victims {
			st.strike(func() *fault { return st.against(kind, h) }, lasts)
		}
	}
	st.wait(lasts)
}

// partition often leaves both sides within reach of the hosts that chaos spares, as clients
// that can see two leaders.
func (st *storm) partition(kind faultKind, side []*Host) *fault {
	others := slices.DeleteFunc(slices.Clone(st.hosts), func(h *Host) bool { return slices.Contains(side, h) })
	switch reach := st.dice.below(4); {
	case len(others) == 0 || reach == 0:
		others = nil
	case reach == 1:
		others = []*Host{pick(&st.dice, others)}
	}
	outward := st.dice.oneIn(2)
	return partition(side, others, kind == partitioning || outward, kind == partitioning || !outward)
}

var hostFaults = [faultKinds]func(*Host) *fault{
	resetting: reset, stalling: stall, degrading: degrade, pausing: pause, shuttingDown: shutDown, crashing: crash,
}

func (st *storm) against(kind faultKind, h *Host) *fault {
	if h.life != nil && h.life.stopping && h.downBy == nil && !h.again && kind == crashing {
		return nil // it was stopped by hand, and must not be restarted
	}
	f := hostFaults[kind](h)
	if f != nil && (kind == shuttingDown || kind == crashing) {
		h.downBy = f
		f.undo = func() {
			if h.downBy == f {
				h.restart()
			}
		}
	}
	return f
}

func (st *storm) strike(prepare func() *fault, lasts time.Duration) {
	s := st.sim
	if st.last.number++; s.plan.only != nil && !s.plan.only[st.last] {
		return
	}
	if f := prepare(); f != nil {
		if s.inflict(f, new(st.last)); f.undo != nil {
			f.timer.step = sched.Func(f.end)
			s.agenda.plan(&f.timer, s.now+lasts)
		}
	}
}
