package store

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const never = time.Duration(math.MaxInt64 / 2)

func (s *Store) start() (err error) {
	s.server, err = server.NewServer(&server.Options{
		ServerName: "aiojobs",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   s.dir,
		SyncAlways: true,
		// The defaults are a share of the free space, which would lock a large
		// store out of a full disk, and deadlines that a suspended process misses.
		JetStreamMaxStore:  math.MaxInt64 / 2,
		JetStreamMaxMemory: 1 << 30,
		PingInterval:       never,
		WriteDeadline:      never,
	})
	if err != nil {
		return err
	}
	s.server.SetLogger(&s.faults, false, false)
	s.server.Start()
	if !s.server.JetStreamEnabled() || !s.server.ReadyForConnections(time.Minute) {
		return errors.Join(errors.New("the embedded server did not start"), s.Fault())
	}
	return nil
}

// Fault returns the server's first error, after which it cannot be trusted.
func (s *Store) Fault() error {
	if first := s.first.Load(); first != nil {
		return fmt.Errorf("the store in %s failed: %s", s.dir, *first)
	}
	return nil
}

// faults is a logger that keeps the server's first error. When the disk is full,
// that is the only place where the server says so.
type faults struct {
	first  atomic.Pointer[string]
	client atomic.Pointer[net.Conn]
}

func (f *faults) Errorf(format string, v ...any) {
	// What goes wrong with a guest's connection is not the store's fault, and jobs that
	// were stored together need not stay together.
	if text := fmt.Sprintf(format, v...); !strings.Contains(text, " - cid:") && !strings.Contains(text, "restoring partial batch") {
		f.first.CompareAndSwap(nil, &text)
		if conn := f.client.Load(); conn != nil && strings.Contains(text, "Critical write error") {
			_ = (*conn).Close() // or its requests would wait for answers that never come
		}
	}
}
func (f *faults) Fatalf(format string, v ...any) { f.Errorf(format, v...) }
func (*faults) Warnf(string, ...any)             {}
func (*faults) Noticef(string, ...any)           {}
func (*faults) Debugf(string, ...any)            {}
func (*faults) Tracef(string, ...any)            {}
