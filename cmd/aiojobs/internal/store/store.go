// Package store keeps the directory of the embedded NATS server.
//
// One process at a time, the host, runs the server. Any other is its guest, and reaches
// it through a socket in the directory. The system drops a dead host's lock, so the next
// process to open the store becomes the host. All calls block.
package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// ErrInUse says that another process has the store, and cannot share it.
var ErrInUse = errors.New("in use by another aiojobs")

// A Store is open, as host or as guest.
type Store struct {
	Receipts

	// Suspect tells the host to audit the stream against the receipts.
	Suspect bool

	// Damage says what the host found wrong with the files, and has put right.
	Damage []string

	dir    string
	lock   *flock.Flock   // nil for a guest
	server *server.Server // likewise
	door   *door
	conn   net.Conn // a guest's, to its host
	faults
}

// Reserve makes this process the only worker of the store in dir, until release.
func Reserve(dir string, create bool) (release func() error, err error) {
	if err := prepare(dir, create); err != nil {
		return nil, err
	}
	// The children of a worker that has just been killed may not have let go yet.
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	lock := flock.New(filepath.Join(dir, workerLock))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("the store in %s is %w, which is running jobs; wait for it, or add yours with `aiojobs submit`", dir, ErrInUse)
	} else if err != nil {
		return nil, err
	}
	return lock.Unlock, nil
}

// Open opens the store in dir. It returns [ErrInUse] if there is a host with no socket,
// as there is for a moment when one comes or goes.
func Open(dir string, create bool) (*Store, error) {
	if err := prepare(dir, create); err != nil {
		return nil, err
	}
	s := &Store{dir: dir, Receipts: Receipts{path: filepath.Join(dir, receiptsFile)}}
	lock := flock.New(s.path(hostLock))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		if s.conn, err = dial(dir); err != nil {
			return nil, fmt.Errorf("the store in %s is %w, which cannot be reached: %w", dir, ErrInUse, err)
		}
		return s, nil
	}
	s.lock = lock
	if err := s.host(); err != nil {
		s.Close(false)
		return nil, err
	}
	return s, nil
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Store) host() error {
	found, err := inspect(s.dir)
	if err != nil {
		return err
	}
	if found == garbled {
		s.Damage = append(s.Damage, "its format file was unreadable")
	}
	if found != format {
		if err := replaceFile(s.path(formatFile), []byte("aiojobs store "+format+"\n")); err != nil {
			return err
		}
	}
	// Where a directory cannot hold a socket, jobs can still be run.
	s.door, _ = listen(s.dir)
	if err := s.scrub(); err != nil {
		return fmt.Errorf("checking the store in %s: %w", s.dir, err)
	}
	return s.start()
}

// InDoubt reports whether the store may have lost jobs that the receipts cannot name.
func (s *Store) InDoubt() bool { return exists(s.path(doubtFile)) }

// DropDoubt notes that the user has begun to submit the files again.
func (s *Store) DropDoubt() error { return remove(s.path(doubtFile)) }

// Hosted reports whether this process is the host.
func (s *Store) Hosted() bool { return s.lock != nil }

// InProcessConn returns a connection to the server, for the NATS client. There is only one.
func (s *Store) InProcessConn() (net.Conn, error) {
	if !s.Hosted() {
		return s.conn, nil
	}
	conn, err := s.server.InProcessConn()
	if err == nil {
		s.client.Store(&conn)
	}
	return conn, err
}

// Admit ends the audit, and lets guests in. Until then they wait.
func (s *Store) Admit() {
	s.log, _ = s.openLog() // or else each write tries
	if s.door != nil {
		s.door.open(s.server.InProcessConn)
	}
}

// Close stops the server, if this is the host. A store that is sound is sealed, so that
// the next host need not audit it.
func (s *Store) Close(sound bool) {
	if !s.Hosted() {
		_ = s.conn.Close()
		return
	}
	if s.door != nil {
		s.door.close()
	}
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
	if sound && s.Fault() == nil {
		_ = os.WriteFile(s.path(sealFile), fmt.Appendln(s.seal(), sealedReceipts, s.size()), 0o600) // without it, the next host audits
	}
	_ = s.log.Close()
	_ = s.lock.Unlock()
}
