package aioio_test

import (
	"io"
	"strings"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
)

// The streams never block, so these time only what aioio adds.

func repeat(b *testing.B, size int, call func(*aio.Co) error) {
	b.ReportAllocs()
	b.SetBytes(int64(size))
	is(b, aio.Run(b.Context(), func(co *aio.Co) (err error) {
		for err == nil && b.Loop() {
			err = call(co)
		}
		return err
	}), nil)
}

func BenchmarkRead32KiB(b *testing.B) {
	r, p := aioio.NewReader(zeros), make([]byte, 32<<10)
	repeat(b, len(p), func(co *aio.Co) error { return errOf(r.ReadFull(co, p)) })
}

func BenchmarkReadLine(b *testing.B) {
	lines := strings.Repeat(strings.Repeat("x", 63)+"\n", 1024)
	r := aioio.NewReader(readFunc(func(p []byte) (int, error) { return copy(p, lines), nil }))
	repeat(b, 64, func(co *aio.Co) error { return errOf(r.ReadUntil(co, '\n')) })
}

func BenchmarkWrite4KiB(b *testing.B) {
	w, p := aioio.NewWriter(io.Discard), make([]byte, 4<<10)
	repeat(b, len(p), func(co *aio.Co) error { return errOf(w.Write(co, p)) })
}
