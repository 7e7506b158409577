package stream

import "github.com/aio-go/aio"

// A ReadView is the io.Reader through which code that was not written for aio reads
// a stream. That code sees the task's cancellation as an error.
type ReadView struct {
	Co   *aio.Co
	From interface {
		Read(*aio.Co, []byte) (int, error)
	}
}

func (v ReadView) Read(p []byte) (n int, err error) {
	err = v.Co.Intercept(func() (err error) {
		n, err = v.From.Read(v.Co, p)
		return err
	})
	return n, err
}

// A WriteView is the same for writing.
type WriteView struct {
	Co *aio.Co
	To interface {
		Write(*aio.Co, []byte) (int, error)
	}
}

func (v WriteView) Write(p []byte) (n int, err error) {
	err = v.Co.Intercept(func() (err error) {
		n, err = v.To.Write(v.Co, p)
		return err
	})
	return n, err
}
