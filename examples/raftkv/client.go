package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// A client sends commands to a cluster, one at a time.
type client struct {
	link
	cluster []string
	server  int // the index in cluster of the link's address
	id      string
	seq     uint64
}

func newClient(cluster []string) *client {
	return &client{link: link{address: cluster[0]}, cluster: cluster, id: rand.Text()}
}

// moveTo makes the server with that index the first to be asked.
func (c *client) moveTo(server int) {
	c.hangUp()
	c.server, c.address = server, c.cluster[server]
}

// do asks each server in turn until one has carried cmd out or refused it, and
// returns what a get has read. However often it is sent, a write takes effect once.
//
// If cancelled, do leaves a write that may or may not take effect. The
// cancellation says why the last try failed.
func (c *client) do(co *aio.Co, cmd command) (value string, err error) {
	c.seq++
	cmd.Client, cmd.Seq = c.id, c.seq
	if err := cmd.check(); err != nil {
		return "", err
	}
	request, err := json.Marshal(cmd)
	if err != nil {
		return "", err
	}
	var last error
	err = co.Catch(func() error {
		for {
			kind, body, err := c.exchange(co, request)
			switch {
			case err != nil:
				last = fmt.Errorf("%s: %v", c.address, err) //nolint:errorlint // one try's timeout is not the caller's
			case kind == kindValue:
				value = string(body)
				return nil
			case kind == kindBusy:
				last = fmt.Errorf("%s: %s", c.address, body)
			default:
				return fmt.Errorf("%s refused the %s: %s", c.address, cmd.Op, body)
			}
			c.moveTo((c.server + 1) % len(c.cluster))
			co.Sleep(tick / 2)
		}
	}, func(error) error { return last })
	return value, err
}

func (c *client) exchange(co *aio.Co, request []byte) (kind byte, body []byte, err error) {
	err = c.try(co, func(conn *aionet.Conn) (err error) {
		if err = writeFrame(co, conn, kindCommand, request); err == nil {
			kind, body, err = readFrame(co, conn)
		}
		return err
	})
	return kind, body, err
}
