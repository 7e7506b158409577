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
		return recvSlowly(co, ch)
	}
}

// recvSlowly is apart from Recv so that only it pays for variables that escape.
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
	_, _ = callWith(co, outlasts, func(ctx context.Context) (struct{}, error) {
		select {
		case ch <- v:
			return struct{}{}, nil
		case <-ctx.Done():
			return struct{}{}, ErrCancelled
		}
	}, nil)
}
