package aiosim

import (
	"errors"
	"slices"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/memnet"
	"github.com/aio-go/aio/internal/sched"
	"github.com/aio-go/aio/internal/stepping"
)

// preemptEvery is how seldom a call of Pace yields, as any may on a busy loop.
const preemptEvery = 64

var errStopped = errors.New("aiosim: the host is being stopped")

type lifeState uint8

const (
	alive   lifeState = iota
	crashed           // its loop is frozen until the verdict has been taken
	ended
)

// A life is one run of a host's main. To pause or crash it is just not to step its loop.
type life struct {
	host   *Host
	number int
	loop   stepping.Loop
	born   time.Duration
	dice   dice
	entry  *entry

	state    lifeState
	stopping bool
	pauses   int
	queued   bool
	open     bool
	alarm    event

	// Its sockets.
	unplugged bool
	sockets   uint64 // how many it has made
	ends      list.List[*end]
	listeners map[uint16]*listener
	mailboxes map[uint16]*mailbox
}

var _ memnet.Internet = (*life)(nil)

func newLife(h *Host) *life {
	s := h.sim
	l := &life{
		host: h, number: len(s.lives), born: s.clock(), dice: s.dice(forLife, h.number, h.lives),
		listeners: map[uint16]*listener{}, mailboxes: map[uint16]*mailbox{},
	}
	l.alarm.step, l.entry = sched.Func(l.wake), s.journal.born(h)
	opts := append(slices.Clip(s.loop), aio.WithDebug(),
		aio.WithLogger(harness.Logger(func(text string, fault bool) { s.journal.report(h, text, fault) })))
	l.loop = stepping.New(h.main, opts, stepping.World{Network: l, Posted: func() { s.post(l) }, Settle: synctest.Wait, Preempt: l.preempt})
	s.lives = append(s.lives, l)
	s.living++
	l.wake()
	return l
}

func (l *life) preempt() bool { return l.dice.oneIn(preemptEvery) }

// Schedule has step run on l's loop, as soon as that is stepped.
func (l *life) Schedule(step sched.Step) {
	l.loop.Schedule(step)
	l.wake()
}

func (l *life) wake() {
	if !l.queued {
		l.queued = true
		l.host.sim.runnable.push(l)
	}
}

func (l *life) step() {
	s := l.host.sim
	if l.queued = false; l.state != alive || l.pauses > 0 {
		return
	}
	state := stepping.Busy // which stands if a callback calls runtime.Goexit
	defer func() {
		s.current.Store(nil)
		l.stepped(state)
	}()
	s.current.Store(l)
	s.journal.steps++
	state = l.loop.Step()
}

func (l *life) stepped(state stepping.State) {
	s := l.host.sim
	if open := l.loop.Open(); open && !l.open {
		l.open = true
		s.open++
	} else if !open && l.open {
		l.open = false
		s.open--
	}
	switch alarm := l.loop.Alarm(); {
	case state == stepping.Ended:
		l.end()
	case state == stepping.Busy:
		s.spins += turnsInStep
		l.wake()
	case alarm <= 2*longest:
		s.agenda.plan(&l.alarm, l.born+alarm)
	}
}

func (l *life) stop() {
	if !l.stopping {
		l.stopping = true
		l.Schedule(sched.Func(func() { l.loop.Stop(errStopped) }))
	}
}

func (l *life) end()   { l.conclude(ended, l.loop.Outcome()) }
func (l *life) crash() { l.conclude(crashed, l.loop.Freeze()) }

func (l *life) conclude(state lifeState, err error) {
	h, s := l.host, l.host.sim
	if s.clock(); err != nil {
		s.stranded.Store(true)
		s.journal.fail(h, "", describeEnding(h, err))
	}
	l.state = state
	s.living--
	s.agenda.drop(&l.alarm)
	l.unplug()
	s.journal.finish(l.entry)
	h.goDown()
}

// clear begins to shut down a loop that is left after the verdict, to release its goroutines.
func (l *life) clear() {
	if l.state == crashed {
		l.state = alive
		l.host.sim.living++
	}
	if l.state == alive {
		l.unplug()
		l.stop()
		l.wake()
	}
}
