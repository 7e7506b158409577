package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// A pull is a request with any number of answers, such as for a consumer's messages. The
// client's own gives up after a fixed second, and drops what comes later.
type pull struct {
	q       *Queue
	sub     *nats.Subscription
	answers chan *nats.Msg
	closed  <-chan struct{}
}

type pullRequest = server.JSApiConsumerGetNextRequest

func (q *Queue) pull(consumer string, request pullRequest) (*pull, error) {
	p := &pull{q: q, answers: make(chan *nats.Msg, request.Batch+1), closed: q.closed}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return p, p.send(fmt.Sprintf(server.JSApiRequestNextT, q.streamName(), consumer), q.conn.NewInbox(), body)
}

func (p *pull) send(subject, inbox string, body []byte) (err error) {
	if p.sub, err = p.q.conn.ChanSubscribe(inbox, p.answers); err != nil {
		return err
	}
	if err = p.q.conn.PublishRequest(subject, inbox, body); err != nil {
		p.close()
	}
	return err
}

func (p *pull) close() { _ = p.sub.Unsubscribe() }

// next returns the next message, or nil if the server has no more for this request.
func (p *pull) next(ctx context.Context, timeout time.Duration) (*nats.Msg, error) {
	ctx, cancel := p.q.within(ctx, timeout)
	defer cancel()
	select {
	case msg := <-p.answers:
		if status := msg.Header.Get("Status"); status != "" && msg.Reply == "" {
			return nil, refusal(status, msg.Header.Get("Description"))
		}
		return msg, nil
	case <-p.closed:
		return nil, nats.ErrConnectionClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func refusal(status, reason string) error {
	err := fmt.Errorf("the server says: %s", reason)
	switch {
	case status == "404", status == "408", strings.Contains(reason, "Exceeds MaxBytes"), reason == "Batch Completed":
		return nil
	case status == "503":
		return nats.ErrNoResponders
	case status == "400", strings.HasPrefix(reason, "Exceeded MaxRequest"), strings.Contains(reason, "push based"):
		return fatal{err}
	}
	return err
}

// unpack also returns how many deliveries the consumer has made, this one included.
func unpack(msg *nats.Msg) (m message, delivery uint64, err error) {
	meta, err := msg.Metadata()
	if err != nil {
		return m, 0, err
	}
	return message{Subject: msg.Subject, Sequence: meta.Sequence.Stream, Header: msg.Header, Data: msg.Data}, meta.Sequence.Consumer, nil
}
