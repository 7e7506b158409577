package main

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"log"
	"math"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

const tick = 100 * time.Millisecond

// A replica is one server's part in raft. Its tasks share it without a lock,
// since none suspends inside a call to node.
type replica struct {
	id    uint64
	node  *raft.RawNode
	wal   *wal
	store *store
	peers []*peer           // by ID, from 1; its own is never used
	reads map[string]uint64 // for each read in progress, the index that it must see, once known

	work     aiosync.Event // node may have something ready
	ticked   bool          // a tick has passed since the last sync
	leading  bool          // as was last logged
	progress aiosync.Cond  // store or reads has changed
}

// newReplica recovers server id of the cluster from its disk.
func newReplica(co *aio.Co, id int, cluster []string, d disk) (*replica, error) {
	r := &replica{id: uint64(id), store: newStore(), reads: map[string]uint64{}}
	members := new(raftpb.ConfState)
	for i, address := range cluster {
		members.Voters = append(members.Voters, uint64(i+1))
		r.peers = append(r.peers, newPeer(address))
	}
	memory := raft.NewMemoryStorage()
	err := memory.ApplySnapshot(&raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{ConfState: members}})
	if err != nil {
		return nil, err
	}
	if r.wal, err = openWAL(co, d, memory); err != nil {
		return nil, err
	}
	r.node, err = raft.NewRawNode(&raft.Config{
		ID:                        r.id,
		Storage:                   memory,
		HeartbeatTick:             1,
		ElectionTick:              5,
		PreVote:                   true,
		CheckQuorum:               true,
		ReadOnlyOption:            raft.ReadOnlySafe,
		MaxSizePerMsg:             1 << 20,
		MaxInflightMsgs:           64,
		MaxUncommittedEntriesSize: 16 << 20,
		Logger:                    &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
		// A lone server confirms reads before it knows all that is committed,
		// so the rest must come in the same Ready.
		MaxCommittedSizePerReady: math.MaxUint64,
	})
	return r, err
}

func (r *replica) keepTime(co *aio.Co) error {
	for range co.Every(tick) {
		r.node.Tick()
		r.ticked = true
		r.work.Set()
	}
	return nil
}

// drive does what raft asks for, until it is cancelled or the disk fails.
func (r *replica) drive(co *aio.Co) error {
	loop := func() error {
		for {
			r.work.Wait(co)
			r.work.Clear()
			if err := r.advance(co); err != nil {
				return err
			}
		}
	}
	// The last sync makes a stopped server's log restore all that it has applied.
	return co.Finally(loop, diskTimeout, func(error) error { return r.wal.sync(co) })
}

func (r *replica) advance(co *aio.Co) error {
	for r.node.HasReady() {
		ready := r.node.Ready()
		if err := r.wal.add(record{ready.Entries, ready.HardState}); err != nil {
			return err
		}
		// Entries and votes must be durable before anyone hears of them. A new
		// commit index alone can wait for the next tick.
		if ready.MustSync {
			if err := r.wal.sync(co); err != nil {
				return err
			}
		}
		for _, m := range ready.Messages {
			r.peers[m.GetTo()-1].send(m)
		}
		if err := r.store.apply(ready.CommittedEntries); err != nil {
			return err
		}
		for _, read := range ready.ReadStates {
			if _, waiting := r.reads[string(read.RequestCtx)]; waiting {
				r.reads[string(read.RequestCtx)] = read.Index
			}
		}
		if ready.SoftState != nil && r.leading != (ready.RaftState == raft.StateLeader) {
			news := "no longer leader"
			if r.leading = !r.leading; r.leading {
				news = "elected leader"
			}
			co.Logger().Info(news, "term", r.node.BasicStatus().GetTerm())
		}
		r.progress.Broadcast()
		r.node.Advance(ready)
	}
	if !r.ticked {
		return nil
	}
	r.ticked = false
	return r.wal.sync(co)
}

// write suspends until this server has applied c. Raft may drop a proposal
// without a word, so the caller needs a timeout.
//
// If cancelled, write may still take effect.
func (r *replica) write(co *aio.Co, c command) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := r.node.Propose(data); err != nil {
		return err
	}
	r.work.Set()
	r.progress.Wait(co, func() bool { return r.store.has(c) })
	return nil
}

// read returns a value that is as new as every write that ended before it
// began. It suspends until a majority has confirmed the leader, and this server
// has caught up with it. As for write, the caller needs a timeout.
//
// If cancelled, read leaves nothing behind.
func (r *replica) read(co *aio.Co, key string) string {
	token := rand.Text() // a counter would match a late answer to the server's previous life
	r.reads[token] = math.MaxUint64
	defer delete(r.reads, token)
	r.node.ReadIndex([]byte(token))
	r.work.Set()
	r.progress.Wait(co, func() bool { return r.store.index >= r.reads[token] })
	return r.store.values[key]
}
