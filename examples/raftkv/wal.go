package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"time"

	"github.com/aio-go/aio"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// diskTimeout is how long a write may take before the server gives its disk up.
const diskTimeout = time.Minute

// A disk holds the bytes that outlive a server.
type disk interface {
	read(co *aio.Co) ([]byte, error)
	truncate(co *aio.Co, size int) error
	// append returns once p is durable. A crash may leave only the start of p.
	append(co *aio.Co, p []byte) error
}

// A wal is raft's log, in memory and on a disk. There, each line is a
// checksum and a record.
type wal struct {
	memory   *raft.MemoryStorage
	disk     disk
	unsynced []byte
}

type record struct {
	Entries []*raftpb.Entry   `json:",omitempty"`
	State   *raftpb.HardState `json:",omitempty"`
}

// applyTo refuses what would make raft panic: a log from which a line has gone.
func (r record) applyTo(memory *raft.MemoryStorage) error {
	last, _ := memory.LastIndex() // a MemoryStorage gives no errors
	if len(r.Entries) > 0 && r.Entries[0].GetIndex() > last+1 {
		return fmt.Errorf("the log lacks entry %d", last+1)
	}
	_ = memory.Append(r.Entries)
	if r.State != nil {
		_ = memory.SetHardState(r.State)
	}
	last, _ = memory.LastIndex()
	if state, _, _ := memory.InitialState(); state.GetCommit() > last {
		return fmt.Errorf("the log lacks entry %d", last+1)
	}
	return nil
}

func checksum(p []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(p)) }

// openWAL reads the log from d into memory.
func openWAL(co *aio.Co, d disk, memory *raft.MemoryStorage) (*wal, error) {
	data, err := d.read(co)
	if err != nil {
		return nil, err
	}
	size, err := replay(data, memory)
	if err != nil {
		return nil, err
	}
	return &wal{memory: memory, disk: d}, d.truncate(co, size)
}

// replay loads the whole lines of data into memory, and returns their size.
// What follows them is a write that a crash cut short, which nobody was told of.
func replay(data []byte, memory *raft.MemoryStorage) (size int, err error) {
	for line := range bytes.Lines(data) {
		text, whole := bytes.CutSuffix(line, []byte("\n"))
		if !whole {
			break
		}
		var r record
		sum, text, _ := bytes.Cut(text, []byte(" "))
		if string(sum) != checksum(text) || json.Unmarshal(text, &r) != nil {
			return 0, fmt.Errorf("the log is damaged in the line at byte %d", size)
		}
		if err := r.applyTo(memory); err != nil {
			return 0, err
		}
		size += len(line)
	}
	return size, nil
}

// restore returns the store that the committed part of a log describes.
func restore(data []byte) (*store, error) {
	memory, s := raft.NewMemoryStorage(), newStore()
	if _, err := replay(data, memory); err != nil {
		return nil, err
	}
	state, _, err := memory.InitialState()
	if err != nil || state.GetCommit() == 0 {
		return s, err
	}
	entries, err := memory.Entries(1, state.GetCommit()+1, math.MaxUint64)
	if err != nil {
		return nil, err
	}
	return s, s.apply(entries)
}

// add puts r in the log. It is not durable until the next sync.
func (w *wal) add(r record) error {
	if len(r.Entries) == 0 && r.State == nil {
		return nil
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	w.unsynced = fmt.Appendf(w.unsynced, "%s %s\n", checksum(text), text)
	return r.applyTo(w.memory)
}

// sync suspends until all that has been added is durable. After a failure,
// nothing more may be added.
//
// If cancelled, sync finishes first, so a shutdown tears no line.
func (w *wal) sync(co *aio.Co) error {
	lines := w.unsynced
	if len(lines) == 0 {
		return nil
	}
	w.unsynced = nil
	return co.Cleanup(diskTimeout, func() error { return w.disk.append(co, lines) })
}
