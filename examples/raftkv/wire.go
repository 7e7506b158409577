package main

import (
	"encoding/binary"
	"fmt"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// A frame is a byte for its kind, four for the size of its body, and the body.
const (
	kindRaft    = 'R' // a raftpb.Message, which has no reply
	kindCommand = 'C' // a command, in JSON
	kindValue   = 'V' // the command is done, and this is what a get has read
	kindBusy    = 'B' // why the command may not be done; the client should retry
	kindRefused = 'X' // why the command can never be done

	maxFrame = 16 << 20
)

func writeFrame(co *aio.Co, c *aionet.Conn, kind byte, body []byte) error {
	frame := append(make([]byte, 0, 5+len(body)), kind)
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(body)))
	_, err := c.Write(co, append(frame, body...))
	return err
}

// readFrame suspends until a frame has come. If cancelled, it may have taken
// part of one, so c must be closed.
func readFrame(co *aio.Co, c *aionet.Conn) (kind byte, body []byte, err error) {
	var head [5]byte
	if _, err := c.ReadFull(co, head[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if size > maxFrame {
		return 0, nil, fmt.Errorf("a frame has %d bytes, and the limit is %d", size, maxFrame)
	}
	body = make([]byte, size)
	_, err = c.ReadFull(co, body)
	return head[0], body, err
}
