package aio

import "context"

// Recv receives from ch, like v, ok := <-ch. It suspends only while ch has nothing
// to give.
//
// If cancelled, Recv has taken nothing. A value that arrives just as it is
// cancelled is returned, and the next call that could suspend throws.
func Recv[T any](co *Co, ch <-chan T) (v T, ok bool) {
	co.Checkpoint()
	select {
	case v, ok = <-ch:
		return v, ok
	default:
	}
	if bell := co.bell(); bell != nil {
		select {
		case v, ok = <-ch:
			return v, ok
		case <-bell:
		}
	}
	return recvSlowly(co, ch)
}

// Send sends v on ch, like ch <- v. It suspends only while ch has no room.
//
// If cancelled, Send has sent nothing. If v is taken just as it is cancelled, Send
// returns, and the next call that could suspend throws.
func Send[T any](co *Co, ch chan<- T, v T) {
	co.Checkpoint()
	select {
	case ch <- v:
		return
	default:
	}
	if bell := co.bell(); bell != nil {
		select {
		case ch <- v:
			return
		case <-bell:
		}
	}
	sendSlowly(co, ch, v)
}

// bell returns the loop's bell if the loop, were co to suspend, would only wait for
// that. Then co can wait for the bell and a channel at once, and needs a goroutine
// only if the bell rings first. An observer would take such a wait for a stalled
// loop, and debug mode for a busy one.
func (co *Co) bell() <-chan struct{} {
	l := co.loop
	if l.armTrim(); l.observers != nil || l.debug || co.asked() {
		return nil
	}
	return l.sched.Bell()
}

// The slow paths are apart so that only they pay for variables that escape.

func recvSlowly[T any](co *Co, ch <-chan T) (v T, ok bool) {
	ok, _ = callWith(co, outlasts, func(ctx context.Context) (ok bool, err error) {
		select {
		case v, ok = <-ch:
			return ok, nil
		case <-ctx.Done():
			return false, ErrCancelled
		}
	}, nil)
	return v, ok
}

func sendSlowly[T any](co *Co, ch chan<- T, v T) {
	_, _ = callWith(co, outlasts, func(ctx context.Context) (struct{}, error) {
		select {
		case ch <- v:
			return struct{}{}, nil
		case <-ctx.Done():
			return struct{}{}, ErrCancelled
		}
	}, nil)
}
