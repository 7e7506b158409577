package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"go.etcd.io/raft/v3/raftpb"
)

const (
	opGet    = "get"
	opPut    = "put"
	opAppend = "append"

	maxCommand = 64 << 10 // bytes of key and value
)

// A command is what a client asks for. Its retries have the same Client and Seq.
type command struct {
	Op     string
	Key    string
	Value  string `json:",omitempty"`
	Client string
	Seq    uint64 // counts the client's commands, from 1
}

func (c command) check() error {
	switch {
	case c.Op != opGet && c.Op != opPut && c.Op != opAppend:
		return fmt.Errorf("there is no operation %q", c.Op)
	case c.Client == "" || c.Seq == 0:
		return errors.New("a command needs a client and a sequence number")
	case len(c.Client)+len(c.Key)+len(c.Value) > maxCommand:
		return fmt.Errorf("a command may have at most %d bytes", maxCommand)
	case !utf8.ValidString(c.Key) || !utf8.ValidString(c.Value):
		return errors.New("keys and values must be UTF-8")
	}
	return nil
}

// A store is the state that is replicated: the result of the log's entries up to index.
type store struct {
	index  uint64
	values map[string]string
	latest map[string]uint64 // the Seq of each client's latest write
}

func newStore() *store {
	return &store{values: map[string]string{}, latest: map[string]uint64{}}
}

// has reports whether the write c has been applied.
func (s *store) has(c command) bool { return s.latest[c.Client] >= c.Seq }

func (s *store) apply(entries []*raftpb.Entry) error {
	for _, e := range entries {
		s.index = e.GetIndex()
		if len(e.GetData()) == 0 {
			continue // each leader begins with an empty entry
		}
		var c command
		if err := json.Unmarshal(e.GetData(), &c); err != nil {
			return fmt.Errorf("entry %d: %w", s.index, err)
		}
		if s.has(c) {
			continue // a client that heard nothing has sent it again
		}
		s.latest[c.Client] = c.Seq
		if c.Op == opAppend {
			s.values[c.Key] += c.Value
		} else {
			s.values[c.Key] = c.Value
		}
	}
	return nil
}
