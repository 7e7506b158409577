package worker

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// A Spool holds the whole of an output stream in bounded memory: its end is in
// recent, and anything earlier is in a temporary file.
type Spool struct {
	mu      sync.Mutex // the job writes while others read
	recent  []byte
	file    *os.File
	spilled int64
}

func (s *Spool) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = append(s.recent, b...)
	if len(s.recent) > 4*job.MaxOutput {
		if err := s.spill(len(s.recent) - job.MaxOutput); err != nil {
			return 0, fmt.Errorf("keeping its output: %w", err)
		}
	}
	return len(b), nil
}

func (s *Spool) spill(n int) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "aiojobs-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that not even kill -9 leaves it behind
	}
	if _, err := s.file.WriteAt(s.recent[:n], s.spilled); err != nil {
		return err
	}
	s.spilled += int64(n)
	s.recent = append(s.recent[:0], s.recent[n:]...)
	return nil
}

// Shelve moves all that has been written out of memory, if there is room on disk.
func (s *Spool) Shelve() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.recent) > 0 && s.spill(len(s.recent)) == nil {
		s.recent = nil
	}
}

// Size returns how much has been written.
func (s *Spool) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spilled + int64(len(s.recent))
}

// ReadAt makes s an [io.ReaderAt].
func (s *Spool) ReadAt(b []byte, offset int64) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset < s.spilled {
		if n, err = s.file.ReadAt(b[:min(int64(len(b)), s.spilled-offset)], offset); err != nil {
			return n, err
		}
	}
	if skip := offset + int64(n) - s.spilled; n < len(b) && skip < int64(len(s.recent)) {
		n += copy(b[n:], s.recent[skip:])
	}
	if n < len(b) {
		return n, io.EOF
	}
	return n, nil
}

// Reader returns all that has been written, once the job has ended.
func (s *Spool) Reader() io.Reader {
	if all := s.tail(); all.Dropped == 0 {
		return bytes.NewReader(all.Data) // which is copied without a buffer
	}
	return io.NewSectionReader(s, 0, s.Size())
}

// tail shares the memory of s, so the job must have ended.
func (s *Spool) tail() job.Tail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return job.Tail{Data: s.recent, Dropped: s.spilled}.Last(job.MaxOutput)
}

func (s *Spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // where an open file cannot be removed
	}
}
