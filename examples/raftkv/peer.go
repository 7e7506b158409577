package main

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// A peer is the way to another server. Raft sends again whatever matters, so a
// peer that is slow or down loses messages, and holds nobody up.
type peer struct {
	link
	outbox *aiosync.Queue[*raftpb.Message]
}

func newPeer(address string) *peer {
	return &peer{link{address: address}, aiosync.NewQueue[*raftpb.Message](256)}
}

func (p *peer) send(m *raftpb.Message) { _ = p.outbox.TryPut(m) }

func (p *peer) run(co *aio.Co) error {
	defer p.hangUp()
	for m := range p.outbox.All(co) {
		body, err := proto.Marshal(m)
		if err != nil {
			return err
		}
		if p.try(co, func(c *aionet.Conn) error { return writeFrame(co, c, kindRaft, body) }) != nil {
			co.Sleep(tick)
			p.outbox.Drain()
		}
	}
	return nil
}
