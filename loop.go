package aio

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aio-go/aio/internal/coro"
	"github.com/aio-go/aio/internal/hook"
	"github.com/aio-go/aio/internal/list"
	"github.com/aio-go/aio/internal/stack"
	"github.com/aio-go/aio/internal/timerheap"
)

// A Loop runs tasks, one at a time. Other goroutines hand it work with [Do].
type Loop struct {
	current *Co    // the running task, or nil
	turn    []step // this turn's steps, of which taken have run
	taken   int
	ready   []step // the next turn's steps
	turns   int    // since the last chores
	throws  uint64 // the number of the last throw

	coros   coro.Set
	root    *coro.Coro
	idle    coro.Pool[*worker]
	probing *stack.Trace // set while a task is resumed only to give its stack
	scopes  spares[scope]
	records spares[requests]
	search  search

	epoch   time.Time
	timers  timerheap.Heap[step]
	alarm   *time.Timer // pokes the loop at alarmAt
	alarmAt int64
	trim    timer

	poller hook.Poller
	polled int64
	atExit []func()

	ctx      context.Context
	values   values // those of ctx
	watching bool   // ctx can end, and that has not been acted on
	main     *Co
	tasks    list.List[*Co] // those in no group
	posts    []step         // taken from the inbox, and not yet run
	expected int            // posts to come
	exposed  bool           // user code holds the *Loop
	shutdown shutdown
	ledger   ledger
	settings

	// What follows is shared with other goroutines.
	poked    atomic.Bool
	bell     chan struct{}
	sleeping atomic.Pointer[hook.Poller] // set while blocked in the poller
	mu       sync.Mutex
	inbox    []step
	sealed   bool
	ended    chan struct{}
	err      error
	debugIDs sync.Map // in debug mode, the loop's goroutines
}

// Loop returns the task's loop, for use with [Do]. From then on another goroutine
// may wake the loop, so it is never taken to be deadlocked.
func (co *Co) Loop() *Loop {
	co.verify()
	co.loop.exposed = true
	return co.loop
}

// drive is the loop's own goroutine, the root of its coroutines. Tasks pass
// control among themselves, and come back here only for work that needs a deep
// stack, may block, or runs user code outside a task.
func (l *Loop) drive() {
	finished := false
	defer func() {
		if !finished { // a callback called runtime.Goexit
			l.goexit()
			go l.drive()
		}
	}()
	l.root = l.coros.Root()
	l.admitGoroutine()
	for !finished {
		switch co := l.next(); {
		case co != nil:
			// Control comes back with current set if that task has found no idle worker.
			for ; co != nil; co = l.current {
				l.coros.Switch(l.root, &l.workerFor(co).coro)
			}
		case l.taken < len(l.turn):
			s := l.turn[l.taken]
			l.take()
			s.run()
		case l.chores():
			l.beginTurn()
		default:
			finished = true
		}
	}
	l.close()
}

// chores lets in the clock, the kernel and other goroutines, and waits for them
// while nothing is ready. It reports false when the loop has ended.
func (l *Loop) chores() bool {
	l.turns = 0
	if len(l.ready) > 0 && l.polling() {
		l.poller.Poll(false)
	}
	for {
		// The inbox is emptied before the clock is read, and run after the timers:
		// a Call that gave up at its deadline finds that its Timeout has fired.
		l.collectPosts()
		if l.ctxEnded() {
			l.watching = false
			l.stop(ctxCause(l.ctx))
		}
		l.fireTimers()
		for _, s := range l.posts {
			s.run()
		}
		clear(l.posts)
		l.posts = l.posts[:0]
		l.armTrim()
		switch {
		case len(l.ready) > 0:
			return true
		case l.finished():
			if l.seal() {
				return false
			}
		case l.deadlocked():
			l.reportDeadlock()
		default:
			l.wait()
		}
	}
}

func (l *Loop) wait() {
	if !l.polling() {
		<-l.bell
		return
	}
	// poke sets poked and then reads sleeping, so one of the two sees the other.
	l.sleeping.Store(&l.poller)
	l.poller.Poll(!l.poked.Load())
	l.sleeping.Store(nil)
}

// poke makes the loop do its chores soon. Any goroutine may call it.
func (l *Loop) poke() {
	if l.poked.Swap(true) {
		return
	}
	if poller := l.sleeping.Load(); poller != nil {
		(*poller).Wake()
	}
	select {
	case l.bell <- struct{}{}:
	default:
	}
}

// post runs s on the loop soon, unless the loop has ended. Any goroutine may call it.
func (l *Loop) post(s step) bool {
	l.mu.Lock()
	if l.sealed {
		l.mu.Unlock()
		return false
	}
	l.inbox = append(l.inbox, s)
	l.mu.Unlock()
	l.poke()
	return true
}

// collectPosts adds to posts, which is not empty if a timer's callback called
// runtime.Goexit before they could run.
func (l *Loop) collectPosts() {
	if !l.poked.Load() {
		return
	}
	l.poked.Store(false)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.posts = append(l.posts, l.inbox...)
	clear(l.inbox)
	l.inbox = l.inbox[:0]
}

// seal refuses all further posts, provided that none is waiting.
func (l *Loop) seal() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sealed = len(l.inbox) == 0
	return l.sealed
}

func (l *Loop) close() {
	l.alarm.Stop()
	for _, fn := range slices.Backward(l.atExit) {
		fn()
	}
	for w, ok := l.idle.Get(); ok; w, ok = l.idle.Get() {
		l.dismiss(w)
	}
	l.err = l.outcome()
	close(l.ended)
}

// A funcStep is a step for the paths on which an allocation does not matter.
type funcStep func()

func (f funcStep) run() { f() }
