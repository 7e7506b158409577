package queue

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// An embedded is a NATS server inside this process, which has a store to itself.
type embedded struct {
	server *server.Server
	dir    string
	lock   *flock.Flock
	faults
}

func startEmbedded(dir string, create bool) (*embedded, error) {
	lock, err := claimStore(dir, create)
	if err != nil {
		return nil, err
	}
	e := &embedded{dir: dir, lock: lock}
	e.server, err = server.NewServer(&server.Options{
		ServerName: "aiojobs",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   dir,
		SyncAlways: true,
		// The defaults are a share of the free space, which would lock a large
		// store out of a full disk, and deadlines that a suspended process misses.
		JetStreamMaxStore:  math.MaxInt64 / 2,
		JetStreamMaxMemory: 1 << 30,
		PingInterval:       forever / 2,
		WriteDeadline:      forever / 2,
	})
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	e.server.SetLogger(&e.faults, false, false)
	e.server.Start()
	if !e.server.JetStreamEnabled() || !e.server.ReadyForConnections(time.Minute) {
		e.stop()
		return nil, errors.Join(errors.New("the embedded server did not start"), e.fault())
	}
	return e, nil
}

func (e *embedded) stop() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
	_ = e.lock.Unlock()
}

func (e *embedded) fault() error {
	if first := e.first.Load(); first != nil {
		return fmt.Errorf("the store in %s failed: %s", e.dir, *first)
	}
	return nil
}

// faults is a logger that keeps the server's first error. When the disk is full,
// that is the only place where the server says so.
type faults struct{ first atomic.Pointer[string] }

func (f *faults) Errorf(format string, v ...any) {
	f.first.CompareAndSwap(nil, new(fmt.Sprintf(format, v...)))
}
func (f *faults) Fatalf(format string, v ...any) { f.Errorf(format, v...) }
func (*faults) Warnf(string, ...any)             {}
func (*faults) Noticef(string, ...any)           {}
func (*faults) Debugf(string, ...any)            {}
func (*faults) Tracef(string, ...any)            {}
