package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/aio-go/aio"
)

// A file is a real disk. Its calls block, so each runs off the loop.
type file struct{ f *os.File }

func openFile(co *aio.Co, path string) (file, error) {
	return aio.Call(co, func(context.Context) (file, error) {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return file{}, err
		}
		if err := syncDir(filepath.Dir(path)); err != nil {
			return file{}, errors.Join(err, f.Close())
		}
		return file{f}, nil
	})
}

// syncDir makes the name of a new file durable, where a directory can be synced.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// read syncs first: a killed process may have written what is not yet durable.
func (f file) read(co *aio.Co) ([]byte, error) {
	return aio.Call(co, func(context.Context) ([]byte, error) {
		if err := f.f.Sync(); err != nil {
			return nil, err
		}
		return os.ReadFile(f.f.Name())
	})
}

func (f file) truncate(co *aio.Co, size int) error {
	return co.Call(func(context.Context) error { return f.f.Truncate(int64(size)) })
}

func (f file) append(co *aio.Co, p []byte) error {
	return co.Call(func(context.Context) error {
		if _, err := f.f.Seek(0, io.SeekEnd); err != nil {
			return err
		}
		if _, err := f.f.Write(p); err != nil {
			return err
		}
		return f.f.Sync()
	})
}

// close has no error to give, since every write has been synced.
func (f file) close() { _ = f.f.Close() }
