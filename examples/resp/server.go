package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosync"
)

const wrongType = "WRONGTYPE the key holds another kind of value"

// A server needs no lock: its tasks run one at a time.
type server struct {
	strings  map[string]string
	lists    map[string]*list
	channels map[string]map[*client]struct{}
}

func newServer() *server {
	return &server{map[string]string{}, map[string]*list{}, map[string]map[*client]struct{}{}}
}

type client struct {
	wire
	*server
	tasks      *aio.Group
	subscribed []string
	hasMail    aiosync.Event
	fault      error // why the server has hung up
}

// host answers one client, until it leaves or the server is cancelled.
func (s *server) host(co *aio.Co, conn *aionet.Conn) error {
	c := &client{wire: wire{conn: conn}, server: s}
	err := co.Group(func(g *aio.Group) error {
		c.tasks = g
		err := c.converse(co)
		if errors.Is(err, errProtocol) {
			c.refuse(co, err)
		}
		return err
	})
	if c.fault != nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return c.fault
	}
	return err
}

func (c *client) converse(co *aio.Co) error {
	defer c.unsubscribe()
	for {
		args, err := c.request(co)
		if err != nil {
			return err
		}
		if err := c.execute(co, args[0], args[1:]); err != nil {
			return err
		}
	}
}

// execute adds a command's reply. An error ends the connection.
func (c *client) execute(co *aio.Co, command []byte, args [][]byte) error {
	upper(command)
	switch n := len(args); {
	case string(command) == "PING" && n <= 1:
		c.ping(args)
	case string(command) == "SUBSCRIBE" && n >= 1:
		c.subscribe(args)
	case len(c.subscribed) > 0:
		c.fail("ERR a subscriber may send only PING [message] or SUBSCRIBE channel...")
	case string(command) == "GET" && n == 1:
		c.get(args[0])
	case string(command) == "SET" && n == 2:
		c.set(string(args[0]), string(args[1]))
	case string(command) == "LPUSH" && n >= 2:
		c.lpush(string(args[0]), args[1:])
	case string(command) == "BLPOP" && n == 2:
		return c.blpop(co, string(args[0]), string(args[1]))
	case string(command) == "PUBLISH" && n == 2:
		c.publish(string(args[0]), string(args[1]))
	case usage[string(command)] != "":
		c.fail(fmt.Sprintf("ERR wrong number of arguments; use %s %s", command, usage[string(command)]))
	default:
		c.fail(fmt.Sprintf("ERR unknown command %.32q", command))
	}
	return nil
}

var usage = map[string]string{
	"PING":      "[message]",
	"GET":       "key",
	"SET":       "key value",
	"LPUSH":     "key item...",
	"BLPOP":     "key seconds",
	"SUBSCRIBE": "channel...",
	"PUBLISH":   "channel message",
}

func upper(word []byte) {
	for i, b := range word {
		if 'a' <= b && b <= 'z' {
			word[i] -= 'a' - 'A'
		}
	}
}

func (c *client) ping(args [][]byte) {
	var message string
	if len(args) > 0 {
		message = string(args[0])
	}
	switch {
	case len(c.subscribed) > 0:
		c.array("pong", message)
	case len(args) > 0:
		c.bulk(message)
	default:
		c.status("PONG")
	}
}

func (c *client) get(key []byte) {
	if value, ok := c.strings[string(key)]; ok {
		c.bulk(value)
	} else if l := c.lists[string(key)]; l != nil && len(l.items) > 0 {
		c.fail(wrongType)
	} else {
		c.noString()
	}
}

func (c *client) set(key, value string) {
	if l := c.lists[key]; l != nil {
		l.items = nil
		c.tidy(key)
	}
	c.strings[key] = value
	c.status("OK")
}
