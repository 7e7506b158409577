package store

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A door is the host's end of the socket.
type door struct {
	listener *net.UnixListener
	path     string
	shut     context.CancelFunc
	guests   sync.WaitGroup
}

func listen(dir string) (*door, error) {
	d := &door{path: filepath.Join(dir, socketFile), shut: func() {}}
	_ = os.Remove(d.path) // a killed host's
	err := withAddress(dir, func(address *net.UnixAddr) (err error) {
		d.listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	d.listener.SetUnlinkOnClose(false)
	// Until this, the directory's own mode has kept others out.
	if err := os.Chmod(d.path, 0o600); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func dial(dir string) (conn net.Conn, err error) {
	err = withAddress(dir, func(address *net.UnixAddr) (err error) {
		conn, err = net.Dial(address.Net, address.Name)
		return err
	})
	return conn, err
}

// maxAddress is the length of path that every system allows a socket.
const maxAddress = 100

// withAddress reaches the socket of a deep directory through a link.
func withAddress(dir string, use func(*net.UnixAddr) error) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if len(filepath.Join(dir, socketFile)) > maxAddress {
		near, err := os.MkdirTemp("/tmp", "aiojobs-") // not $TMPDIR, which may be as deep
		if err != nil {
			return err
		}
		defer os.RemoveAll(near)
		link := filepath.Join(near, "store")
		if err := os.Symlink(dir, link); err != nil {
			return err
		}
		dir = link
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(dir, socketFile)})
}

// open joins each guest to a connection of the server's.
func (d *door) open(connect func() (net.Conn, error)) {
	ctx, cancel := context.WithCancel(context.Background())
	d.shut = cancel
	d.guests.Go(func() {
		for {
			guest, err := d.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(100 * time.Millisecond) // for descriptors to come free
				continue
			}
			d.guests.Go(func() {
				defer guest.Close()
				if inside, err := connect(); err == nil {
					relay(ctx, guest, inside)
				}
			})
		}
	})
}

// relay copies both ways until either side, or ctx, ends.
func relay(ctx context.Context, a, b net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var copies sync.WaitGroup
	for _, way := range [][2]net.Conn{{a, b}, {b, a}} {
		copies.Go(func() {
			defer hangUp()
			_, _ = io.Copy(way[0], way[1])
		})
	}
	<-ctx.Done()
	a.Close()
	b.Close()
	copies.Wait()
}

func (d *door) close() {
	_ = os.Remove(d.path)
	d.listener.Close()
	d.shut()
	d.guests.Wait()
}
