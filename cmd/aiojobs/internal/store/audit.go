package store

import (
	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// lostTicket stands in the receipt of a lost job. A damaged stream may give out the
// job's own ticket again, or a lower one, and any must supersede this.
const lostTicket = 0

// A Loss is what one batch has lost, by the IDs of the jobs.
type Loss struct{ Jobs, Results []string }

// An Audit compares the stream with the receipts.
type Audit struct {
	// Lost is by the name of the batch.
	Lost map[string]Loss

	// Ghosts were removed or replaced, and the record of that is lost. They must go again.
	Ghosts []job.Job

	receipts Receipts
	lines    []byte
}

// Audit compares jobs, which are all that the stream holds, with the receipts.
func (r Receipts) Audit(jobs []job.Job) (*Audit, error) {
	latest, upTo, err := r.replay()
	if err != nil {
		return nil, err
	}
	a := &Audit{Lost: make(map[string]Loss), receipts: r}
	for _, j := range jobs {
		last, known := latest[j.ID]
		same := last.ticket == j.Ticket
		if j.Ticket < last.ticket || same && last.kind == withdrawn || !known && j.Ticket <= upTo {
			a.Ghosts = append(a.Ghosts, j)
			continue
		}
		delete(latest, j.ID)
		now := receipt{stored, j.Ticket, j.ID, j.Batch}
		if j.Finished() {
			now.kind = finished
		} else if same && last.kind == finished {
			loss := a.Lost[j.Batch]
			now.kind, loss.Results = finished, append(loss.Results, j.ShortID())
			a.Lost[j.Batch] = loss
		}
		a.lines = now.appendTo(a.lines)
	}
	for id, last := range latest {
		if last.kind != withdrawn {
			loss := a.Lost[last.batch]
			loss.Jobs = append(loss.Jobs, job.Job{ID: id}.ShortID())
			a.Lost[last.batch] = loss
			a.lines = receipt{stored, lostTicket, id, last.batch}.appendTo(a.lines)
		}
	}
	return a, nil
}

// Commit rewrites the receipts, once the ghosts have gone and the stream's last sequence
// is as given. What is lost stays in them until it is repaired.
func (a *Audit) Commit(last uint64) error {
	return replaceFile(a.receipts.path, receipt{kind: complete, ticket: last}.appendTo(a.lines))
}
