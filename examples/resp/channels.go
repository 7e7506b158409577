package main

import (
	"fmt"

	"github.com/aio-go/aio"
)

const maxBacklog = 4 << 20 // bytes that may wait behind a subscriber's current write

var errTooSlow = fmt.Errorf("the subscriber is more than %d bytes behind", maxBacklog)

func (c *client) subscribe(channels [][]byte) {
	if len(c.subscribed) == 0 {
		c.tasks.Background(c.forward)
	}
	for _, name := range channels {
		channel := string(name)
		if c.channels[channel] == nil {
			c.channels[channel] = map[*client]struct{}{}
		}
		if _, already := c.channels[channel][c]; !already {
			c.channels[channel][c] = struct{}{}
			c.subscribed = append(c.subscribed, channel)
		}
		c.number('*', 3)
		c.bulk("subscribe")
		c.bulk(channel)
		c.integer(len(c.subscribed))
	}
}

// unsubscribe takes c off all of its channels, as it leaves.
func (c *client) unsubscribe() {
	for _, channel := range c.subscribed {
		if delete(c.channels[channel], c); len(c.channels[channel]) == 0 {
			delete(c.channels, channel)
		}
	}
}

// publish never suspends, so no subscriber can hold it up.
func (c *client) publish(channel, message string) {
	for to := range c.channels[channel] {
		if len(to.out) > maxBacklog {
			to.fault = errTooSlow
			to.unsubscribe()
			to.conn.Close() // which wakes its tasks
			continue
		}
		to.array("message", channel, message)
		to.hasMail.Set()
	}
	c.integer(len(c.channels[channel]))
}

// forward sends a subscriber its messages, as many at a time as have come.
func (c *client) forward(co *aio.Co) error {
	for {
		c.hasMail.Wait(co)
		c.hasMail.Clear()
		if err := c.flush(co); err != nil {
			return err
		}
	}
}
