// Package job defines jobs and their results, and reads jobs files.
package job

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// A Job is one shell command in a queue.
type Job struct {
	ID      string
	Batch   string
	Command string
	Shell   string // empty for /bin/sh
	Place   Place  // zero for the worker's directory

	// Ticket tells one submission of a job from the next. A result counts only for
	// the ticket that it was made under, so submitting a job again resets it.
	Ticket uint64

	// Last is the result of the latest attempt, without its output.
	Last Result

	// Revision tells the stored result from the next, and is zero if there is none.
	Revision uint64
}

// A Key is one submission of a job.
type Key struct {
	ID     string `json:"id"`
	Ticket uint64 `json:"ticket"`
}

// Key returns the key of j.
func (j Job) Key() Key { return Key{j.ID, j.Ticket} }

// Finished reports whether j is done or has failed for good.
func (j Job) Finished() bool { return j.Last.State.Final() }

// Settled reports whether nothing is left to do for j, not even to print its output.
func (j Job) Settled() bool { return j.Finished() && !j.Last.Unprinted }

// ShortID returns as much of the ID as listings show.
func (j Job) ShortID() string { return j.ID[:min(len(j.ID), 10)] }

// A State is how far a job has come.
type State string

// The states of a job. Running is never stored: only the job's worker can tell it.
const (
	Pending  State = "pending" // never tried, or handed back
	Running  State = "running"
	Retrying State = "retrying" // failed, with attempts left
	Done     State = "done"
	Failed   State = "failed"
)

// Final reports whether a job in state s is not to be run again.
func (s State) Final() bool { return s == Done || s == Failed }

// A Result is how an attempt at a job ended.
type Result struct {
	State    State     `json:"state"`
	Failures int       `json:"failures"` // so far, this attempt included
	ExitCode *int      `json:"exit_code,omitempty"`
	Reason   string    `json:"reason,omitempty"` // why it is not Done
	Host     string    `json:"host,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Seconds  float64   `json:"seconds,omitempty"`

	RetryAt   time.Time `json:"retry_at,omitzero"`   // the end of the wait, if Retrying
	Unprinted bool      `json:"unprinted,omitempty"` // it is final, and its output is still owed
}

// Cancelled is the Reason of a job that the user has cancelled.
const Cancelled = "cancelled"

// Took returns how long the attempt ran, to the millisecond.
func (r Result) Took() time.Duration {
	return time.Duration(r.Seconds * float64(time.Second)).Round(time.Millisecond)
}

// MaxOutput is how many bytes are stored from the end of each output stream.
const MaxOutput = 128 << 10

// Output is what is stored of the output of an attempt.
type Output struct{ Stdout, Stderr Tail }

// A Tail is a stretch of an output stream, usually its end, after Dropped earlier bytes.
type Tail struct {
	Data    []byte
	Dropped int64
}

// Whole reports whether nothing was dropped.
func (o Output) Whole() bool { return o.Stdout.Dropped+o.Stderr.Dropped == 0 }

// Within returns as much of o as fits in room bytes, which the two streams share fairly.
func (o Output) Within(room int) Output {
	room = max(room, 0)
	o.Stdout = o.Stdout.Last(max(room/2, room-len(o.Stderr.Data)))
	o.Stderr = o.Stderr.Last(room - len(o.Stdout.Data))
	return o
}

// Last returns the last n bytes of t.
func (t Tail) Last(n int) Tail {
	skip := max(0, len(t.Data)-n)
	return Tail{t.Data[skip:], t.Dropped + int64(skip)}
}

// End returns the length of the stream up to the end of t.
func (t Tail) End() int64 { return t.Dropped + int64(len(t.Data)) }

// List returns the jobs of a batch. An ID depends on the batch, the command and how
// many equal commands come before it, so it survives edits to other lines.
func List(batch string, commands []string) []Job {
	jobs := make([]Job, len(commands))
	seen := make(map[string]int, len(commands))
	for i, command := range commands {
		id := Digest(fmt.Sprintf("%s\x00%d\x00%s", batch, seen[command], command))
		jobs[i] = Job{ID: id, Batch: batch, Command: command, Last: Result{State: Pending}}
		seen[command]++
	}
	return jobs
}

// Digest returns the first half of the SHA-256 of s, in hexadecimal.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:16])
}

// Without returns those of jobs whose IDs are not among others.
func Without(jobs, others []Job) []Job {
	ids := ByID(others)
	var rest []Job
	for _, j := range jobs {
		if ids[j.ID] == nil {
			rest = append(rest, j)
		}
	}
	return rest
}

// ByID indexes jobs.
func ByID(jobs []Job) map[string]*Job {
	index := make(map[string]*Job, len(jobs))
	for i := range jobs {
		index[jobs[i].ID] = &jobs[i]
	}
	return index
}
