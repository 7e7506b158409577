// Package poll is a loop's own epoll instance, and the non-blocking sockets that
// it watches. It knows nothing of tasks or cancellation. Apart from ErrAgain and
// Severed, it exists only on Linux.
package poll

import (
	"errors"
	"syscall"
)

// Severed reports whether a write's error says that the connection broke before the peer
// had ended its stream. The kernel tells only one call of that, and shows later reads a
// clean end. EPIPE is not among these: it follows the peer's own end, or that one call.
func Severed(err error) bool {
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case syscall.ECONNRESET, syscall.ECONNABORTED, syscall.ECONNREFUSED, syscall.ETIMEDOUT,
		syscall.EHOSTUNREACH, syscall.EHOSTDOWN, syscall.ENETUNREACH, syscall.ENETRESET:
		return true
	}
	return false
}

// ErrAgain says that an operation cannot go on until its socket is ready. It is a
// temporary net.Error, the one kind after which crypto/tls reads on.
var ErrAgain error = again{}

type again struct{}

func (again) Error() string   { return "the operation would block" }
func (again) Timeout() bool   { return true }
func (again) Temporary() bool { return true }
