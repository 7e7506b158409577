package main

import (
	"bytes"
	"fmt"
	"net"
	"sync"

	"github.com/tidwall/redcon"
)

func serveRedcon(address string) error {
	l, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("listening on", l.Addr())
	var mu sync.RWMutex
	values := map[string][]byte{}
	return redcon.Serve(l, func(conn redcon.Conn, cmd redcon.Command) {
		switch args := cmd.Args; {
		case len(args) == 2 && bytes.EqualFold(args[0], []byte("GET")):
			mu.RLock()
			value, ok := values[string(args[1])]
			mu.RUnlock()
			if ok {
				conn.WriteBulk(value)
			} else {
				conn.WriteNull()
			}
		case len(args) == 3 && bytes.EqualFold(args[0], []byte("SET")):
			mu.Lock()
			values[string(args[1])] = args[2] // redcon has copied it already
			mu.Unlock()
			conn.WriteString("OK")
		default:
			conn.WriteError("ERR unknown command")
		}
	}, nil, nil)
}
