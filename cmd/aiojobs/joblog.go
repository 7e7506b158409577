package main

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
	"github.com/aio-go/aio/cmd/aiojobs/internal/queue"
)

// poll is how often a command that waits for a worker asks it.
const poll = 100 * time.Millisecond

// A jobLog prints the output of one job, from its worker while that runs it, and from the
// queue afterwards.
type jobLog struct {
	*app
	q   *queue.Queue
	job job.Job
	raw bool

	// The attempt that is being printed, and how far each of its streams has come.
	begun   bool
	started time.Time
	offsets [2]int64
	writers [2]io.Writer
}

// print prints what there is now.
func (l *jobLog) print(co *aio.Co, running map[job.Key]queue.Live) error {
	defer l.end()
	if live, ok := running[l.job.Key()]; ok {
		if err := l.printLive(co, live, false); !errors.Is(err, io.EOF) {
			return err
		}
	}
	return l.printStored(co)
}

// follow prints each attempt as it runs, until the job has finished.
func (l *jobLog) follow(co *aio.Co, running map[job.Key]queue.Live) (err error) {
	defer l.end()
	for {
		if live, ok := running[l.job.Key()]; ok {
			if err := l.printLive(co, live, true); !errors.Is(err, io.EOF) {
				return err
			}
		}
		hosted := l.q.Hosted() // if so, what is stored next is the last word
		if err := l.printStored(co); err != nil || l.job.Finished() {
			return err
		}
		if current, err := l.q.Current(co, l.job); err != nil {
			return err
		} else if hosted || !current {
			l.console.Say("job %s has not finished, and nothing is going to run it", l.job.ShortID())
			return nil
		}
		co.Sleep(poll)
		if running, err = l.q.Running(co); err != nil {
			return err
		}
	}
}

// printLive returns [io.EOF] if the attempt has ended.
func (l *jobLog) printLive(co *aio.Co, live queue.Live, follow bool) error {
	l.begin(job.Running, live.Started)
	return l.readLive(co, live, follow, func(stream int, data []byte) {
		l.write(stream, data)
		l.console.Flush(co)
	})
}

// readLive reads what had been written at the roll call or, to follow, all that will be.
func (l *jobLog) readLive(co *aio.Co, live queue.Live, follow bool, take func(stream int, data []byte)) error {
	for {
		quiet := true
		for stream := range l.offsets {
			if !follow && l.offsets[stream] >= live.Written[stream] {
				continue
			}
			data, err := l.q.Read(co, live, stream, l.offsets[stream])
			if err != nil {
				return err
			}
			if len(data) > 0 {
				quiet, l.offsets[stream] = false, l.offsets[stream]+int64(len(data))
				take(stream, data)
			}
		}
		if quiet && !follow {
			return nil
		} else if quiet {
			co.Sleep(poll)
		}
	}
}

// printStored prints what has not been printed of the latest result's output.
func (l *jobLog) printStored(co *aio.Co) error {
	j, out, err := l.q.Latest(co, l.job)
	if err != nil {
		return err
	}
	if l.job = j; l.begun && j.Last.Started.Before(l.started) {
		return nil // the attempt that was being printed has left no result
	}
	l.begin(j.Last.State, j.Last.Started)
	tails := [2]job.Tail{out.Stdout, out.Stderr}
	if gap := [2]int64{max(0, tails[0].Dropped-l.offsets[0]), max(0, tails[1].Dropped-l.offsets[1])}; gap != [2]int64{} {
		which := "next"
		if l.offsets == [2]int64{} {
			which = "first"
		}
		l.console.Say("the %s %d bytes of standard output and %d of standard error were not stored", which, gap[0], gap[1])
	}
	for stream, tail := range tails {
		if news := tail.End() - l.offsets[stream]; news > 0 {
			l.write(stream, tail.Last(int(min(news, job.MaxOutput))).Data)
			l.offsets[stream] = tail.End()
		}
	}
	return nil
}

// begin heads the output of an attempt, unless that is the one being printed.
func (l *jobLog) begin(state job.State, started time.Time) {
	if l.begun && started.Equal(l.started) {
		return
	}
	l.end()
	l.begun, l.started, l.offsets, l.writers = true, started, [2]int64{}, [2]io.Writer{os.Stdout, os.Stderr}
	if !l.raw {
		l.writers = [2]io.Writer{console.NewText(os.Stdout), console.NewText(os.Stderr)}
	}
	l.console.Say("%s (%s): %s", l.job.ShortID(), state, l.job.Command)
}

func (l *jobLog) write(stream int, data []byte) {
	w := l.writers[stream]
	l.console.Print(func(io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (l *jobLog) end() {
	for _, w := range l.writers {
		if text, ok := w.(*console.Text); ok {
			l.console.Print(func(io.Writer) error { return text.Close() })
		}
	}
}
