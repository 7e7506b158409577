package queue

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// This file is the format of a queue, which docs/aiojobs.md describes. Users' text
// goes into a subject only as a digest, and into a header only as JSON.
const (
	format = "1"

	formatKey = "aiojobs.format"
	leaseKey  = "aiojobs.lease"

	batchHeader  = "Aiojobs-Batch"
	resultHeader = "Aiojobs-Result"

	jobKind    = "job"
	resultKind = "result"
)

func wrongFormat(what, found string) error {
	return fmt.Errorf("%s has format %q, and this aiojobs reads only format %s; use the aiojobs that made it", what, found, format)
}

func (q *Queue) prefix() string { return "aiojobs." + q.cfg.Name }

// filter matches the messages of a kind in one batch, or in all if batch is empty.
func (q *Queue) filter(batch, kind string) string {
	if batch == "" {
		return q.prefix() + ".*.*." + kind
	}
	return q.subject(job.Job{Batch: batch, ID: "*"}, kind)
}

func (q *Queue) subject(j job.Job, kind string) string {
	return strings.Join([]string{q.prefix(), job.Digest(j.Batch), j.ID, kind}, ".")
}

func idOf(subject string) string { return strings.Split(subject, ".")[3] }

func (q *Queue) encodeJob(j job.Job) *nats.Msg {
	batch, _ := json.Marshal(j.Batch) // a string always can be
	return &nats.Msg{Subject: q.subject(j, jobKind), Header: nats.Header{batchHeader: {string(batch)}}, Data: []byte(j.Command)}
}

func decodeJob(m message) job.Job {
	j := job.Job{ID: idOf(m.Subject), Command: string(m.Data), Ticket: m.Sequence, Last: job.Result{State: job.Pending}}
	_ = json.Unmarshal([]byte(m.Header.Get(batchHeader)), &j.Batch) // without one, the batch has no name
	return j
}

// A record is the header of a result. The body is the tail of the standard output,
// and then that of the standard error.
type record struct {
	job.Result
	Ticket        uint64 `json:"ticket"`
	StdoutBytes   int    `json:"stdout_bytes"`
	StdoutDropped int64  `json:"stdout_dropped,omitempty"`
	StderrDropped int64  `json:"stderr_dropped,omitempty"`

	sequence uint64
	body     []byte
}

func (q *Queue) encodeResult(j job.Job, r job.Result, out job.Output) (*nats.Msg, error) {
	header, err := json.Marshal(record{
		Result: r, Ticket: j.Ticket,
		StdoutBytes: len(out.Stdout.Data), StdoutDropped: out.Stdout.Dropped, StderrDropped: out.Stderr.Dropped,
	})
	return &nats.Msg{
		Subject: q.subject(j, resultKind),
		Header:  nats.Header{resultHeader: {string(header)}},
		Data:    slices.Concat(out.Stdout.Data, out.Stderr.Data),
	}, err
}

func decodeResult(m message) (record, error) {
	r := record{sequence: m.Sequence, body: m.Data}
	if err := json.Unmarshal([]byte(m.Header.Get(resultHeader)), &r); err != nil {
		return r, fatal{fmt.Errorf("message %d is not a result: %w", m.Sequence, err)}
	}
	return r, nil
}

func (r record) output() job.Output {
	split := min(max(r.StdoutBytes, 0), len(r.body))
	return job.Output{
		Stdout: job.Tail{Data: r.body[:split], Dropped: r.StdoutDropped},
		Stderr: job.Tail{Data: r.body[split:], Dropped: r.StderrDropped},
	}
}

// applyTo makes r the last result of j, if it was made under j's ticket.
func (r record) applyTo(j *job.Job) {
	if r.Ticket == j.Ticket {
		j.Last = r.Result
	}
}
