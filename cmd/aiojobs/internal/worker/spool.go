package worker

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// A Spool holds the whole of an output stream in bounded memory: its end is in
// recent, and anything earlier is in a temporary file.
type Spool struct {
	recent  []byte
	file    *os.File
	spilled int64
}

func (s *Spool) Write(b []byte) (int, error) {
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
	if _, err := s.file.Write(s.recent[:n]); err != nil {
		return err
	}
	s.spilled += int64(n)
	s.recent = append(s.recent[:0], s.recent[n:]...)
	return nil
}

// Reader returns all that has been written.
func (s *Spool) Reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.recent)
	}
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.spilled), bytes.NewReader(s.recent))
}

func (s *Spool) tail() job.Tail {
	skip := max(0, len(s.recent)-job.MaxOutput)
	return job.Tail{Data: s.recent[skip:], Dropped: s.spilled + int64(skip)}
}

func (s *Spool) close() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // where an open file cannot be removed
	}
}
