package aiohttp

import (
	"context"
	"errors"
)

// A tether is a ctx that also ends when a second one does, with the same Err and cause.
type tether struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	expire   context.CancelFunc // nil without a deadline
	unfollow func() bool
}

func (t *tether) tie(parent, second context.Context) {
	t.ctx, t.cancel = context.WithCancelCause(parent)
	if deadline, ok := second.Deadline(); ok {
		t.ctx, t.expire = context.WithDeadline(t.ctx, deadline)
	}
	t.follow(second)
}

// follow puts ctx in the place of the second one, whose deadline stays.
func (t *tether) follow(ctx context.Context) {
	if t.unfollow != nil {
		t.unfollow()
	}
	ended := func() {
		// A cancellation must not overtake the timer, which alone can say DeadlineExceeded.
		if t.expire == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.cancel(context.Cause(ctx))
		}
	}
	if t.unfollow = context.AfterFunc(ctx, ended); ctx.Err() != nil {
		ended()
	}
}

func (t *tether) release() {
	t.unfollow()
	if t.cancel(nil); t.expire != nil {
		t.expire()
	}
}
