// Package poll is a loop's own epoll instance, and the non-blocking sockets that
// it watches. It knows nothing of tasks or cancellation. Apart from ErrAgain, it
// exists only on Linux.
package poll

// ErrAgain says that an operation cannot go on until its socket is ready. It is a
// temporary net.Error, the one kind after which crypto/tls reads on.
var ErrAgain error = again{}

type again struct{}

func (again) Error() string   { return "the operation would block" }
func (again) Timeout() bool   { return true }
func (again) Temporary() bool { return true }
