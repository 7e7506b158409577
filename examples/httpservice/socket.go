package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"github.com/aio-go/aio"
)

// upgrade makes a handler that runs fn as a task for each WebSocket. The handshake needs the
// real ResponseWriter, so this is a plain handler; Serve waits for it all the same.
func upgrade(loop *aio.Loop, logger *slog.Logger, fn func(*aio.Co, *websocket.Conn) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return // Accept has answered
		}
		defer conn.CloseNow() //nolint:errcheck // it may be closed already
		conn.SetReadLimit(maxMessage)

		err = loop.Do(r.Context(), func(co *aio.Co) error { return fn(co, conn) })
		saidGoodbye := websocket.CloseStatus(err) != -1
		if err != nil && !saidGoodbye && !aio.IsOnly(err, aio.ErrCancelled) {
			logger.Warn("a WebSocket was dropped", "peer", r.RemoteAddr, "err", err)
		}
	})
}

// socket publishes what the client sends, and sends it what is published. If either half
// fails it cancels the other, and a cancelled Read or Write closes the connection.
func (b *board) socket(co *aio.Co, conn *websocket.Conn) error {
	return co.Group(func(g *aio.Group) error {
		g.Go(func(co *aio.Co) error { return b.listen(co, conn) })
		send := func(message string) error {
			return co.Call(func(ctx context.Context) error { return conn.Write(ctx, websocket.MessageText, []byte(message)) })
		}
		if err := b.follow(co, send, func() error { return co.Call(conn.Ping) }); err != nil {
			return err
		}
		// Close takes no ctx. If it is abandoned, the cancelled Read ends it.
		_, _ = aio.CallOrAbandon(co, func(context.Context) (struct{}, error) {
			return struct{}{}, conn.Close(websocket.StatusGoingAway, "the service is stopping")
		}, func(struct{}, error) {})
		return nil
	})
}

func (b *board) listen(co *aio.Co, conn *websocket.Conn) error {
	for {
		message, err := aio.Call(co, func(ctx context.Context) ([]byte, error) {
			_, message, err := conn.Read(ctx)
			return message, err
		})
		if errors.Is(err, net.ErrClosed) {
			return nil // the other half has closed it, and knows why
		} else if err != nil {
			return err
		}
		b.publish(string(message))
	}
}
