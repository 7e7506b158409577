package aio

import "context"

// Recv receives from ch, like v, ok := <-ch. It suspends while ch has nothing to
// give, and as [Co.Pace] does.
//
// If cancelled, Recv has taken nothing. A value that arrives just as it is
// cancelled is returned, and the next call that could suspend throws.
func Recv[T any](co *Co, ch <-chan T) (v T, ok bool) {
	co.Pace()
	select {
	case v, ok = <-ch:
		return v, ok
	default:
	}
	if bell := co.bell(); bell != nil {
		co.loop.rest()
		select {
		case v, ok = <-ch:
			co.loop.resume()
			return v, ok
		case <-bell:
			co.loop.resume()
		}
	}
	return recvSlowly(co, ch)
}

// Send sends v on ch, like ch <- v. It suspends while ch has no room, and as
// [Co.Pace] does.
//
// If cancelled, Send has sent nothing. If v is taken just as it is cancelled, Send
// returns, and the next call that could suspend throws.
func Send[T any](co *Co, ch chan<- T, v T) {
	co.Pace()
	select {
	case ch <- v:
		return
	default:
	}
	if bell := co.bell(); bell == nil || !sendResting(co.loop, bell, ch, v) {
		sendSlowly(co, ch, v)
	}
}

func sendResting[T any](l *Loop, bell <-chan struct{}, ch chan<- T, v T) (sent bool) {
	l.rest()
	defer l.resume() // ch may be closed
	select {
	case ch <- v:
		return true
	case <-bell:
		return false
	}
}

// bell returns the loop's bell if the loop, were co to suspend, would only wait for
// that. Then co can wait for the bell and a channel at once, and needs a goroutine
// only if the bell rings first. An observer or a simulator would take such a wait for a
// stalled loop.
func (co *Co) bell() <-chan struct{} {
	l := co.loop
	if l.armTrim(); l.observers != nil || l.stepper != nil || co.asked() {
		return nil
	}
	return l.sched.Bell()
}

// The slow paths are apart so that only they pay for variables that escape.

func recvSlowly[T any](co *Co, ch <-chan T) (v T, ok bool) {
	frozen := co.loop.frozen()
	ok, _ = callWith(co, outlasts, 0, func(ctx context.Context) (ok bool, err error) {
		select {
		case v, ok = <-ch:
			return ok, nil
		case <-ctx.Done():
		case <-frozen:
			<-ctx.Done()
		}
		return false, ErrCancelled
	}, nil)
	return v, ok
}

func sendSlowly[T any](co *Co, ch chan<- T, v T) {
	frozen := co.loop.frozen()
	_, _ = callWith(co, outlasts, 0, func(ctx context.Context) (struct{}, error) {
		select {
		case ch <- v:
			return struct{}{}, nil
		case <-ctx.Done():
		case <-frozen:
			<-ctx.Done()
		}
		return struct{}{}, ErrCancelled
	}, nil)
}
