package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// patience is how long one try at anything over the network may take.
const patience = 500 * time.Millisecond

// serve runs the replica, and answers its peers and clients on l. It ends only
// if it is cancelled or the disk fails.
func (r *replica) serve(co *aio.Co, l *aionet.Listener) error {
	return co.Group(func(g *aio.Group) error {
		g.Go(r.drive).Named("raft")
		g.Go(r.keepTime).Named("ticker")
		for i, p := range r.peers {
			if uint64(i+1) != r.id {
				g.Go(p.run).Named("to " + p.address)
			}
		}
		return aionet.Serve(co, l, r.handle)
	})
}

func (r *replica) handle(co *aio.Co, c *aionet.Conn) error {
	for {
		kind, body, err := readFrame(co, c)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case kind == kindRaft:
			err = r.step(body)
		case kind == kindCommand:
			kind, text := r.answer(co, body)
			err = co.Timeout(patience, func() error { return writeFrame(co, c, kind, []byte(text)) })
		default:
			err = fmt.Errorf("a frame has the unknown kind %q", kind)
		}
		if err != nil {
			return err
		}
	}
}

// step gives raft a message from a peer.
func (r *replica) step(body []byte) error {
	m := new(raftpb.Message)
	if err := proto.Unmarshal(body, m); err != nil {
		return err
	}
	if m.GetTo() != r.id || m.GetFrom() < 1 || m.GetFrom() > uint64(len(r.peers)) {
		return fmt.Errorf("server %d got a message from %d to %d; give every server the same cluster", r.id, m.GetFrom(), m.GetTo())
	}
	r.work.Set()
	if err := r.node.Step(m); !errors.Is(err, raft.ErrProposalDropped) {
		return err
	}
	return nil // the client will retry
}

// answer carries out a client's command. Any server can: raft passes what it
// must to the leader.
func (r *replica) answer(co *aio.Co, body []byte) (kind byte, text string) {
	var c command
	if err := json.Unmarshal(body, &c); err != nil {
		return kindRefused, "a malformed command: " + err.Error()
	}
	if err := c.check(); err != nil {
		return kindRefused, err.Error()
	}
	if r.node.BasicStatus().Lead == raft.None {
		return kindBusy, "there is no leader"
	}
	err := co.Timeout(patience, func() error {
		if c.Op != opGet {
			return r.write(co, c)
		}
		text = r.read(co, c.Key)
		return nil
	})
	switch {
	case err != nil:
		return kindBusy, err.Error()
	case len(text) > maxFrame:
		return kindRefused, fmt.Sprintf("the value has %d bytes, and a reply holds %d", len(text), maxFrame)
	}
	return kindValue, text
}
