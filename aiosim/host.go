package aiosim

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/sched"
)

const (
	scenarioName = "scenario"
	maxHosts     = 1<<16 - 2
)

var hostName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

// A Host is a machine with one process. It is up from the start of its main until that
// has ended, with all its tasks, or has crashed.
type Host struct {
	sim    *Sim
	name   string
	number uint64
	addr   netip.Addr
	main   func(*aio.Co) error

	life    *life // nil while it is down
	lives   uint64
	again   bool   // main is to run anew when this life has ended
	downBy  *fault // that of Chaos whose end will restart it
	waiters list.List[func()]
	port    uint16 // the last that it was assigned
}

// Host starts a host that runs main, as [aio.Run] would. name is what other hosts dial, as
// in "db:7000". What main keeps outside itself stands for the disk: it is all that a later
// life finds. An error from main fails the seed; being cancelled does not.
//
// Host panics if name is taken, or could not be a machine's.
func (s *Sim) Host(name string, main func(*aio.Co) error) *Host {
	s.accepts("Host")
	key := strings.ToLower(name)
	_, notIP := netip.ParseAddr(name)
	switch {
	case key == scenarioName || key == "localhost":
		panic(fmt.Sprintf("aiosim: the host name %q is reserved; choose another", name))
	case s.hosts[key] != nil:
		panic(fmt.Sprintf("aiosim: the host name %q is used twice; choose another, or call Restart to run its main anew", name))
	case !hostName.MatchString(name) || strings.HasSuffix(name, ".") || notIP == nil:
		panic(fmt.Sprintf(`aiosim: %q is not a host name; use one such as "db-1", with no port and no IP address`, name))
	case main == nil:
		panic(fmt.Sprintf("aiosim: host %q was given a nil main", name))
	case len(s.byAge) == maxHosts:
		panic(fmt.Sprintf("aiosim: host %q is one too many; the network has room for %d", name, maxHosts))
	}
	return s.addHost(name, main)
}

func (s *Sim) addHost(name string, main func(*aio.Co) error) *Host {
	n := len(s.byAge) + 1
	h := &Host{sim: s, name: name, number: uint64(n), main: main, addr: netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)})}
	s.hosts[strings.ToLower(name)], s.byAge = h, append(s.byAge, h)
	s.journal.hosts = append(s.journal.hosts, name)
	h.start()
	return h
}

// Name returns the host's name.
func (h *Host) Name() string { return h.name }

// Addr returns the IP address to which the host's name resolves, for UDP.
func (h *Host) Addr() netip.Addr { return h.addr }

// Crash is kill -9. The host's tasks are frozen for the rest of the seed, and do not clean
// up. Its connections are reset, and dials to it are refused. A Call that is running cannot
// be stopped, and its result is dropped. The host stays down until [Host.Restart].
//
// After the verdict, the frozen tasks are cancelled to free their goroutines, so their
// deferred calls and cleanups do run then. Those cannot fail the seed, but they can write to
// a disk that is kept outside main. So make the disk in the scenario, and check it there
// or in t.Cleanup, never after [Run] has returned.
//
// Crash panics in a task of h itself.
func (h *Host) Crash() {
	if !h.accepts("Crash") {
		return
	}
	if h.sim.running() == h {
		panic(fmt.Sprintf("aiosim: host %q called Crash on itself, but a task cannot be frozen while it runs; crash it from the scenario", h.name))
	}
	h.downBy, h.again = nil, false
	h.sim.byHand(crash(h))
	h.tellWaiters()
}

// Stop cancels the host's main, as a signal to shut down would, and does not wait. The
// host then stays down until [Host.Restart].
func (h *Host) Stop() {
	if h.accepts("Stop") {
		h.downBy, h.again = nil, false
		h.sim.byHand(shutDown(h))
		h.tellWaiters()
	}
}

// Restart runs main anew. If the host is up, it is first stopped as by [Host.Stop], and the
// new life begins when the old has ended. Restart does not wait for that.
func (h *Host) Restart() {
	if h.accepts("Restart") {
		h.sim.byHand(shutDown(h))
		h.restart()
	}
}

// Wait suspends until the host is down and nothing is due to restart it.
//
// If cancelled, Wait leaves the host as it is.
func (h *Host) Wait(co *aio.Co) {
	co.Checkpoint()
	h.accepts("Wait")
	l := h.sim.current.Load()
	if l.host == h {
		panic(fmt.Sprintf("aiosim: host %q called Wait on itself, and would wait for ever", h.name))
	}
	var line aio.WaitQueue
	waiter := list.Node[func()]{Value: func() { l.Schedule(sched.Func(line.WakeAll)) }}
	h.waiters.PushBack(&waiter)
	defer h.waiters.Remove(&waiter)
	for h.life != nil || h.downBy != nil {
		line.Wait(co, nil)
	}
}

func (h *Host) accepts(call string) bool {
	if h == nil || h.sim == nil {
		panic(fmt.Sprintf("aiosim: %s was called on a nil or zero Host; start one with Sim.Host", call))
	}
	return h.sim.accepts(call)
}

func (h *Host) tellWaiters() {
	for wake := range h.waiters.All() {
		wake()
	}
}

func (h *Host) start() {
	if h.downBy, h.again = nil, false; h.sim.stage == playing {
		h.lives++
		h.life = newLife(h)
	}
}

func (h *Host) stop() {
	if h.life != nil {
		h.life.stop()
	}
}

func (h *Host) restart() {
	if h.downBy, h.again = nil, true; h.life == nil {
		h.start()
	}
}

// goDown is the end of a life, however it came.
func (h *Host) goDown() {
	s := h.sim
	h.life = nil
	for _, f := range slices.Clone(s.lasting) {
		if f.kind == pausing && f.hosts[0] == h {
			f.end()
		}
	}
	if h.again {
		h.start()
	}
	h.tellWaiters()
	if h == s.byAge[0] && s.stage == playing {
		s.finish()
	}
}
