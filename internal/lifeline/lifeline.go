// Package lifeline makes contexts that are ended by hand, with either of the two
// errors of package context. That package ends one with DeadlineExceeded only from a
// timer of its own, which could fire just before or after the loop's.
//
// When End returns, every context derived from the line has ended too.
package lifeline

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A Line is the life of some contexts, which differ in their values and deadline. The
// zero value is live. End and Context belong to one goroutine; the contexts to all.
type Line struct {
	first view
	last  *view

	err, cause error // set before state leaves untold for ended, or endGenuine is called
	state      atomic.Uint32
	once       sync.Once
	// The contexts pass for this one, so package context links their children to it
	// and ends them in step. It is made only once someone could tell.
	genuine    context.Context
	unused     context.CancelFunc // the parent ends it
	endGenuine func()
	withCause  atomic.Pointer[context.Context]
}

// Context returns a context that ends with l. values, which must be comparable, gives
// its values. The zero deadline is none, and no deadline has any effect.
func (l *Line) Context(values context.Context, deadline time.Time) context.Context {
	switch v := (view{l, values, deadline}); {
	case l.last == nil:
		l.first, l.last = v, &l.first
	case *l.last != v:
		l.last = new(v)
	}
	return l.last
}

// Deadline returns that of the last context.
func (l *Line) Deadline() time.Time { return l.last.deadline }

// The states of a Line.
const (
	untold uint32 = iota // it is live, and has no genuine context
	ended                // it has ended without one
	told
)

// End ends l, once, with an error of package context and a cause, which may be nil.
func (l *Line) End(err, cause error) {
	l.err, l.cause = err, cause
	if !l.state.CompareAndSwap(untold, ended) {
		l.endGenuine()
	}
}

// standIn returns the genuine context. It is nil if l is live and need is not set,
// and nothing has needed it before.
func (l *Line) standIn(need bool) context.Context {
	if state := l.state.Load(); state == untold && !need {
		return nil
	} else if state != told {
		l.tell()
	}
	return l.genuine
}

func (l *Line) tell() {
	l.once.Do(func() {
		l.genuine, l.unused = context.WithCancel((*parent)(l))
		if !l.state.CompareAndSwap(untold, told) {
			l.endGenuine()
			l.state.Store(told)
		}
	})
}

type view struct {
	line     *Line
	values   context.Context
	deadline time.Time
}

func (v *view) Deadline() (time.Time, bool) { return v.deadline, !v.deadline.IsZero() }
func (v *view) Done() <-chan struct{}       { return v.line.standIn(true).Done() }

func (v *view) Err() error {
	if genuine := v.line.standIn(false); genuine != nil {
		return genuine.Err()
	}
	return nil
}

func (v *view) Value(key any) any {
	if genuine := v.line.standIn(false); genuine != nil {
		if self := genuine.Value(key); self != nil {
			return self
		}
	}
	return v.values.Value(key)
}

// A parent is a Line as the parent of its genuine context, which alone sees it. That
// asks Done once, and from then on relies on AfterFunc to learn of the end.
type parent Line

var never = make(chan struct{})

func (*parent) Deadline() (_ time.Time, ok bool) { return }
func (*parent) Done() <-chan struct{}            { return never }
func (p *parent) Err() error                     { return p.err }

func (p *parent) AfterFunc(end func()) (stop func() bool) {
	p.endGenuine = func() {
		// Package context takes a cause only from a context of its own.
		if p.cause != nil {
			ctx, cancel := context.WithCancelCause(context.Background())
			cancel(p.cause)
			p.withCause.Store(&ctx)
		}
		end()
	}
	return func() bool { return false }
}

func (p *parent) Value(key any) any {
	if ctx := p.withCause.Load(); ctx != nil {
		return (*ctx).Value(key)
	}
	return nil
}
