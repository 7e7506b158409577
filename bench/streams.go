package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
)

// The goroutines read and write directly, since a deadline can interrupt a pipe.
var streams = []workload{
	lineReads("aioio-ReadUntil-64B", 64, 1_000_000),
	lineReads("aioio-ReadUntil-16KiB", 16<<10, 10_000),
	fullReads("aioio-ReadFull-64B", 64, 1_000_000),
	fullReads("aioio-ReadFull-1MiB", 1<<20, 300),
	writes("aioio-Write-64B", 64, 100_000),
	writes("aioio-Write-1MiB", 1<<20, 300),
	fetches("Fetch-64B", 64, 6400),
	fetches("Fetch-1MiB", 1<<20, 320),
}

// piped makes a workload on the end of a pipe that open returns.
func piped(name string, ops int, open func() (*os.File, error), task func(*os.File) func(*aio.Co) error, goroutine func(*os.File) func(context.Context) error) workload {
	return workload{name, ops, 0, onPipe(open, task), onPipe(open, goroutine)}
}

func onPipe[C any](open func() (*os.File, error), prepare func(*os.File) func(C) error) func(C, *meter) error {
	return func(c C, m *meter) error {
		f, err := open()
		if err != nil {
			return err
		}
		defer f.Close()
		return each(1, prepare(f))(c, m)
	}
}

// linesOf opens a pipe that a goroutine fills with lines of size bytes.
func linesOf(size int) func() (*os.File, error) {
	return func() (*os.File, error) {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		lines := bytes.Repeat(append(make([]byte, size-1), '\n'), max(1, 64<<10/size))
		go func() {
			defer w.Close()
			for {
				if _, err := w.Write(lines); err != nil {
					return
				}
			}
		}()
		return r, nil
	}
}

// drained opens a pipe that a goroutine empties.
func drained() (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer r.Close()
		for p := make([]byte, 64<<10); ; {
			if _, err := r.Read(p); err != nil {
				return
			}
		}
	}()
	return w, nil
}

func errOf[T any](_ T, err error) error { return err }

func lineReads(name string, size, ops int) workload {
	return piped(name, ops, linesOf(size),
		func(f *os.File) func(*aio.Co) error {
			r := aioio.NewReader(f)
			return func(co *aio.Co) error { return errOf(r.ReadUntil(co, '\n')) }
		},
		func(f *os.File) func(context.Context) error {
			r := bufio.NewReaderSize(f, 64<<10)
			return func(context.Context) error { return errOf(r.ReadBytes('\n')) }
		})
}

func fullReads(name string, size, ops int) workload {
	return piped(name, ops, linesOf(size),
		func(f *os.File) func(*aio.Co) error {
			r, p := aioio.NewReader(f), make([]byte, size)
			return func(co *aio.Co) error { return errOf(r.ReadFull(co, p)) }
		},
		func(f *os.File) func(context.Context) error {
			r, p := bufio.NewReaderSize(f, 64<<10), make([]byte, size)
			return func(context.Context) error { return errOf(io.ReadFull(r, p)) }
		})
}

func writes(name string, size, ops int) workload {
	return piped(name, ops, drained,
		func(f *os.File) func(*aio.Co) error {
			w, p := aioio.NewWriter(f), make([]byte, size)
			return func(co *aio.Co) error { return errOf(w.Write(co, p)) }
		},
		func(f *os.File) func(context.Context) error {
			p := make([]byte, size)
			return func(context.Context) error { return errOf(f.Write(p)) }
		})
}
