// Package aioio lets tasks use any [io.Reader] or [io.Writer]: standard input, a pipe,
// a file, the body of an HTTP response.
//
// A goroutine makes each blocking call, and a cancellation never interrupts it or waits
// for it. So a stalled stream holds up neither a timeout nor [aio.Run]. A cancelled
// read has taken nothing, and can be made again. A cancelled write goes out whole,
// before any later write, or not at all.
//
//	in := aioio.NewReader(os.Stdin)
//	var line []byte
//	err := co.Timeout(time.Minute, func() (err error) {
//		line, err = in.ReadUntil(co, '\n')
//		return err
//	})
//
// A Reader or Writer belongs to the loop whose task first uses it. Any tasks of that
// loop may use it at once: they take turns, each call whole.
//
// A panic in the underlying Read or Write is raised again in the task, as an
// [*aio.PanicError]. If no task is waiting, it is logged, and raised in the next that does.
//
// For sockets, package aionet has the same calls and needs no goroutine.
package aioio
