// Package hangup closes a connection so that its peer cannot take that for a clean end.
package hangup

import (
	"net"
	"reflect"
)

// maxWrappers ends the search for a socket among wrappers that lead back to themselves.
const maxWrappers = 32

// Reset closes conn, with a reset if a socket can be found under it.
func Reset(conn net.Conn) error {
	abort(conn, maxWrappers)
	return conn.Close()
}

// abort sees that closing conn resets it.
func abort(conn net.Conn, depth int) {
	if conn == nil || depth == 0 {
		return
	}
	switch c := conn.(type) {
	case interface{ NetConn() net.Conn }:
		if inner := c.NetConn(); inner != nil {
			abort(inner, depth-1)
			inner.Close() // before a tls.Conn can announce a clean end
		}
	case interface{ SetLinger(int) error }:
		_ = c.SetLinger(0) // fails only if the connection is dead already
	default:
		abort(embeddedConn(conn), depth-1)
	}
}

// embeddedConn returns the connection that a wrapper embeds, or nil. The usual wrapper
// embeds a net.Conn, which hides the socket's other methods.
func embeddedConn(wrapper net.Conn) net.Conn {
	v := reflect.Indirect(reflect.ValueOf(wrapper))
	if v.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if !field.Anonymous || !field.IsExported() || !field.Type.Implements(reflect.TypeFor[net.Conn]()) {
			continue
		}
		if inner, err := v.FieldByIndexErr(field.Index); err == nil && !inner.IsZero() {
			return inner.Interface().(net.Conn)
		}
	}
	return nil
}
