package aionet

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"
)

// headStart is how long an address has to itself before the next is tried beside it,
// as RFC 8305 recommends.
const headStart = 250 * time.Millisecond

// dialAny blocks until one of a name's addresses answers. A net.Dialer would wait for a
// silent one for two seconds at least, and for minutes if ctx has no deadline.
func dialAny(ctx context.Context, network, address string) (net.Conn, error) {
	if _, err := netip.ParseAddrPort(address); err == nil || network == "unix" {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	addresses, err := resolve(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return race(ctx, network, addresses)
}

// resolve returns the addresses that package net would dial, with IPv4 and IPv6 taking
// turns. It lets a Dialer come to each, so hosts, zones and ports mean what they do there.
func resolve(ctx context.Context, network, address string) ([]string, error) {
	var preferred string
	var first, other []string
	_, err := (&net.Dialer{
		FallbackDelay: -1, // one at a time, on this goroutine
		Control: func(family, address string, _ syscall.RawConn) error {
			if first == nil || family == preferred {
				preferred, first = family, append(first, address)
			} else {
				other = append(other, address)
			}
			return errors.ErrUnsupported
		},
	}).DialContext(ctx, network, address)
	if first == nil {
		return nil, err
	}
	var all []string
	for i := range max(len(first), len(other)) {
		for _, family := range [...][]string{first, other} {
			if i < len(family) {
				all = append(all, family[i])
			}
		}
	}
	return all, nil
}

// race returns the first connection to be made, or else the first address's error. It
// leaves no attempt running.
func race(ctx context.Context, network string, addresses []string) (winner net.Conn, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	type outcome struct {
		index int
		conn  net.Conn
		err   error
	}
	outcomes := make(chan outcome)
	for next, running := 0, 0; ; {
		var silence <-chan time.Time
		if index := next; index == 0 || index < len(addresses) && ctx.Err() == nil {
			go func() {
				conn, err := new(net.Dialer).DialContext(ctx, network, addresses[index])
				outcomes <- outcome{index, conn, err}
			}()
			next, running, silence = next+1, running+1, time.After(headStart)
		} else if running == 0 {
			break
		}
		select {
		case <-silence:
		case o := <-outcomes:
			switch running--; {
			case o.err == nil && winner == nil:
				winner = o.conn
				stop()
			case o.err == nil:
				o.conn.Close()
			case o.index == 0:
				err = o.err
			}
		}
	}
	if winner != nil {
		return winner, nil
	}
	return nil, err
}
