// Package job defines jobs and their results, and reads jobs files.
package job

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// A Job is one shell command in a queue.
type Job struct {
	ID      string
	Batch   string
	Command string

	// Ticket tells one submission of a job from the next. A result counts only for
	// the ticket that it was made under, so submitting a job again resets it.
	Ticket uint64

	// Last is the result of the latest attempt, without its output.
	Last Result
}

// ShortID returns as much of the ID as listings show.
func (j Job) ShortID() string { return j.ID[:min(len(j.ID), 10)] }

// A State is how far a job has come.
type State string

// The states of a job. One that is running is still Pending or Retrying.
const (
	Pending  State = "pending"  // never tried, or handed back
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
}

// Took returns how long the attempt ran, to the millisecond.
func (r Result) Took() time.Duration {
	return time.Duration(r.Seconds * float64(time.Second)).Round(time.Millisecond)
}

// MaxOutput is how many bytes are stored from the end of each output stream.
const MaxOutput = 128 << 10

// Output is what is stored of the output of an attempt.
type Output struct{ Stdout, Stderr Tail }

// A Tail is the end of an output stream, after Dropped earlier bytes.
type Tail struct {
	Data    []byte
	Dropped int64
}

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
	ids := make(map[string]bool, len(others))
	for _, j := range others {
		ids[j.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(j Job) bool { return ids[j.ID] })
}
