// Package aionet gives tasks network streams that are safe to cancel.
//
// There are no deadlines to set: put any call inside [aio.Co.Timeout]. A cancelled
// read or accept has taken nothing, so it can simply be made again. A cancelled
// write never tears the stream silently; see [Conn.Write]. A request that follows a
// cancelled one does not get its reply; see [ErrOutOfStep].
//
//	l, err := aionet.Listen(co, "tcp", "localhost:7000")
//	if err != nil {
//		return err
//	}
//	return aionet.Serve(co, l, func(co *aio.Co, c *aionet.Conn) error {
//		stream := c.IO(co)
//		_, err := io.Copy(stream, stream)
//		return err
//	})
//
// A connection or listener belongs to the loop that made it, and only that loop's
// tasks and callbacks may use it. Whatever is still open when the loop ends is closed.
//
// On Linux the loop watches its sockets with epoll. Elsewhere, goroutines make the
// blocking calls of package net for it, and the behaviour is the same. The network
// "memory" and [Pipe] need neither, and so work on virtual time.
package aionet
