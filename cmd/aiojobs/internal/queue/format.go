package queue

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// This file is the format of a queue, which docs/aiojobs.md describes. Users' text
// goes into a subject only as a digest, and into a header only quoted.
const (
	// A queue takes the later format only when it gets a job with a shell of its own,
	// which an aiojobs that knows only the earlier would run with /bin/sh.
	plainFormat = "1"
	shellFormat = "2"

	formatKey = "aiojobs.format"
	leaseKey  = "aiojobs.lease"

	batchHeader   = "Aiojobs-Batch"
	shellHeader   = "Aiojobs-Shell"
	dirHeader     = "Aiojobs-Dir"
	projectHeader = "Aiojobs-Project"
	resultHeader  = "Aiojobs-Result"

	jobKind    = "job"
	resultKind = "result"
)

const streamPrefix = "aiojobs-"

func (q *Queue) streamName() string { return streamPrefix + q.cfg.Name }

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

// paths are the headers of a job that hold any bytes, as JSON cannot.
func paths(j *job.Job) map[string]*string {
	return map[string]*string{shellHeader: &j.Shell, dirHeader: &j.Place.Dir, projectHeader: &j.Place.Project}
}

func (q *Queue) encodeJob(j job.Job) *nats.Msg {
	batch, _ := json.Marshal(j.Batch) // a string always can be
	header := nats.Header{batchHeader: {string(batch)}}
	for name, path := range paths(&j) {
		if *path != "" {
			header.Set(name, strconv.QuoteToASCII(*path))
		}
	}
	return &nats.Msg{Subject: q.subject(j, jobKind), Header: header, Data: []byte(j.Command)}
}

func decodeJob(m message) job.Job {
	j := job.Job{ID: idOf(m.Subject), Command: string(m.Data), Ticket: m.Sequence, Last: job.Result{State: job.Pending}}
	_ = json.Unmarshal([]byte(m.Header.Get(batchHeader)), &j.Batch) // without one, the batch has no name
	for name, path := range paths(&j) {
		*path, _ = strconv.Unquote(m.Header.Get(name))
	}
	return j
}

// headroom is for the headers that are added to a message as it is sent.
const headroom = 200

// room returns how many bytes the server allows a message beyond those that msg has.
func (q *Queue) room(msg *nats.Msg) int {
	limit := int(q.conn.MaxPayload())
	if own := int(q.stream.CachedInfo().Config.MaxMsgSize); own > 0 {
		limit = min(limit, own)
	}
	return limit - headroom - msg.Size()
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

// encodeResult keeps as much of the output as the server allows.
func (q *Queue) encodeResult(j job.Job, r job.Result, out job.Output) (*nats.Msg, error) {
	for {
		header, err := json.Marshal(record{
			Result: r, Ticket: j.Ticket,
			StdoutBytes: len(out.Stdout.Data), StdoutDropped: out.Stdout.Dropped, StderrDropped: out.Stderr.Dropped,
		})
		msg := &nats.Msg{Subject: q.subject(j, resultKind), Header: nats.Header{resultHeader: {string(header)}}}
		size, room := len(out.Stdout.Data)+len(out.Stderr.Data), q.room(msg)
		if size <= max(room, 0) {
			msg.Data = slices.Concat(out.Stdout.Data, out.Stderr.Data)
			return msg, err
		}
		out = out.Within(room)
	}
}

// Holds reports whether a result was stored with the whole of its output.
func (q *Queue) Holds(j job.Job, r job.Result, out job.Output) bool {
	msg, err := q.encodeResult(j, r, out)
	return err == nil && int64(len(msg.Data)) == out.Stdout.End()+out.Stderr.End()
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

// counts reports whether r was made under j's ticket. One that is older than j is from a
// queue that had the same name and gave out the same ticket.
func (r record) counts(j job.Job) bool { return r.Ticket == j.Ticket && r.sequence > j.Ticket }

// applyTo makes r the last result of j, if it counts.
func (r record) applyTo(j *job.Job) {
	if j.Revision = r.sequence; r.counts(*j) {
		j.Last = r.Result
	}
}
