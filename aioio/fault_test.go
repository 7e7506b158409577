package aioio_test

import (
	"strings"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiotest"
	"github.com/aio-go/aio/internal/observe"
)

func TestAFaultBreaksAStreamForGood(t *testing.T) {
	asked := 0
	secondOfThree := observe.Option(observe.Observer{Fault: func(observe.Task) error {
		if asked++; asked%3 == 2 {
			return errBroken
		}
		return nil
	}}).(aio.Option)
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var out strings.Builder
		r, w := aioio.NewReader(strings.NewReader("abc")), aioio.NewWriter(&out)
		for _, call := range []func(*aio.Co, []byte) (int, error){r.Read, aioio.NewReader(zeros).ReadFull, w.Write} {
			for _, want := range []error{nil, errBroken, errBroken} {
				is(t, errOf(call(co, []byte("x"))), want)
			}
		}
		equal(t, out.String(), "x")
		return nil
	}, secondOfThree)
}
