package main

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

// A link is a connection that is dialled when it is needed.
type link struct {
	address string
	conn    *aionet.Conn
}

// try gives use the connection, for a limited time. It keeps the connection
// only if use succeeds, so a late reply never reaches a later request.
//
// If cancelled, try closes the connection.
func (l *link) try(co *aio.Co, use func(*aionet.Conn) error) error {
	succeeded := false
	defer func() {
		if !succeeded {
			l.hangUp()
		}
	}()
	err := co.Timeout(patience, func() (err error) {
		if l.conn == nil {
			if l.conn, err = aionet.Dial(co, "tcp", l.address); err != nil {
				return err
			}
		}
		return use(l.conn)
	})
	succeeded = err == nil
	return err
}

func (l *link) hangUp() {
	if l.conn != nil {
		_ = l.conn.Close()
		l.conn = nil
	}
}
