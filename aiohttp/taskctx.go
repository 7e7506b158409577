package aiohttp

import "context"

// A taskContext is what [aio.Loop.Do] is given in place of the request's ctx, which net/http
// ends when a write is interrupted. It has that one's values and deadline, but ends only with
// the ctx that it is following.
type taskContext struct {
	context.Context
	done     chan struct{}
	err      error       // set before done is closed
	unfollow func() bool // nil until it follows one
}

func (c *taskContext) Done() <-chan struct{} { return c.done }

func (c *taskContext) Err() error {
	select {
	case <-c.done:
		return c.err
	default:
		return nil
	}
}

// follow makes c end with ctx, and with no earlier one that has yet to end.
func (c *taskContext) follow(ctx context.Context) {
	if c.unfollow == nil || c.unfollow() {
		c.unfollow = context.AfterFunc(ctx, func() {
			c.err = ctx.Err()
			close(c.done)
		})
	}
}
