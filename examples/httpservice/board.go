package main

import (
	"errors"
	"strings"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// backlog is how many messages a follower may fall behind.
const backlog = 256

var errTooSlow = errors.New("the client does not keep up")

// A board passes each message on to its followers. Only tasks touch it.
type board struct {
	followers map[*aiosync.Queue[string]]bool // whether each has missed a message
	closed    bool
}

func newBoard() *board { return &board{followers: map[*aiosync.Queue[string]]bool{}} }

// publish never waits for a follower. It reports false if the board is closed.
func (b *board) publish(message string) bool {
	if b.closed {
		return false
	}
	message = strings.ToValidUTF8(message, "\uFFFD") // both kinds of stream carry text
	for inbox := range b.followers {
		if inbox.TryPut(message) != nil {
			b.followers[inbox] = true
			inbox.Close()
		}
	}
	return true
}

func (b *board) close() {
	b.closed = true
	for inbox := range b.followers {
		inbox.Close()
	}
}

// follow calls send for each message. It calls ping at the start, and after each heartbeat
// without a message. It returns nil when the board closes, and errTooSlow if send or ping
// takes too long or a message was missed.
func (b *board) follow(co *aio.Co, send func(message string) error, ping func() error) error {
	inbox := aiosync.NewQueue[string](backlog)
	if b.closed {
		inbox.Close()
	}
	b.followers[inbox] = false
	defer delete(b.followers, inbox)

	for next := ping; ; {
		if err := co.Timeout(patience, next); errors.Is(err, aio.ErrTimeout) {
			return errTooSlow
		} else if err != nil {
			return err
		}
		var message string
		err := co.Timeout(heartbeat, func() (err error) {
			message, err = inbox.Get(co)
			return err
		})
		switch {
		case err == nil:
			next = func() error { return send(message) }
		case errors.Is(err, aio.ErrTimeout):
			next = ping
		case b.followers[inbox]:
			return errTooSlow
		default:
			return nil
		}
	}
}
