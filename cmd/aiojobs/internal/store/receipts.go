package store

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// Receipts are a log of what the stream should hold, kept apart from it so that a loss
// can be noticed and named. A receipt for something stored is written after the fact,
// and one for a removal before it. So they never claim too much, and only those for
// removals must reach the disk.
//
// A line is a checksum, a kind, a ticket, a job's ID or "-", and a batch's quoted name.
type Receipts struct {
	path string
	log  *os.File // kept open by the host
}

// A kind says what a receipt is for. Those for one job are in the order of its life.
type kind int

const (
	stored    kind = iota + 1
	finished       // its final result is stored
	withdrawn      // it is to be removed
	forgotten      // so are the batch's jobs up to this ticket
	complete       // the lines above name every job up to this ticket
)

var kindNames = [...]string{stored: "stored", finished: "finished", withdrawn: "withdrawn", forgotten: "forgotten", complete: "complete"}

type receipt struct {
	kind   kind
	ticket uint64
	id     string
	batch  string
}

func (r receipt) appendTo(b []byte) []byte {
	text := fmt.Sprintf("%s %d %s %q", kindNames[r.kind], r.ticket, cmp.Or(r.id, "-"), r.batch)
	return fmt.Appendf(b, "%08x %s\n", crc32.ChecksumIEEE([]byte(text)), text)
}

func parseReceipt(line string) (r receipt, ok bool) {
	sum, text, _ := strings.Cut(line, " ")
	fields := strings.SplitN(text, " ", 4)
	if want, err := strconv.ParseUint(sum, 16, 32); err != nil || uint32(want) != crc32.ChecksumIEEE([]byte(text)) || len(fields) < 4 {
		return r, false
	}
	r.kind, r.id = kind(slices.Index(kindNames[:], fields[0])), fields[2]
	r.ticket, _ = strconv.ParseUint(fields[1], 10, 64)
	r.batch, _ = strconv.Unquote(fields[3])
	return r, r.kind > 0
}

func receiptsFor(k kind, jobs []job.Job) (lines []byte) {
	for _, j := range jobs {
		lines = receipt{k, j.Ticket, j.ID, j.Batch}.appendTo(lines)
	}
	return lines
}

// Stored notes jobs that are in the stream.
func (r Receipts) Stored(jobs []job.Job) { _ = r.write(receiptsFor(stored, jobs), false) }

// Finished notes a job whose final result is in the stream.
func (r Receipts) Finished(j job.Job) { _ = r.write(receiptsFor(finished, []job.Job{j}), false) }

// Withdrawing notes jobs that are about to be removed.
func (r Receipts) Withdrawing(jobs []job.Job) error {
	return r.write(receiptsFor(withdrawn, jobs), true)
}

// Forgetting notes that a batch's jobs up to a ticket are about to be removed.
func (r Receipts) Forgetting(batch string, ticket uint64) error {
	return r.write(receipt{kind: forgotten, ticket: ticket, batch: batch}.appendTo(nil), true)
}

// Repaired notes that none of a batch's lost jobs is wanted any more.
func (r Receipts) Repaired(batch string) {
	_ = r.write(receipt{kind: forgotten, ticket: lostTicket, batch: batch}.appendTo(nil), false)
}

func (r Receipts) openLog() (*os.File, error) {
	return os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

func (r Receipts) write(lines []byte, sync bool) (err error) {
	f := r.log
	if f == nil { // a guest opens the file each time, since a new host may have replaced it
		if f, err = r.openLog(); err != nil {
			return err
		}
		defer f.Close()
	}
	if !sync {
		_, err = f.Write(lines)
		return err
	}
	_, err = f.Write(append([]byte{'\n'}, lines...)) // apart from any torn line before it
	return errors.Join(err, f.Sync())
}

func (r Receipts) size() int64 {
	info, err := os.Stat(r.path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// check reports whether the receipts have the line that every audit leaves, and whether
// all their lines are good.
func (r Receipts) check() (audited, legible bool) {
	text, err := os.ReadFile(r.path)
	legible = err == nil
	for line := range strings.SplitSeq(string(text), "\n") {
		next, ok := parseReceipt(line)
		audited, legible = audited || ok && next.kind == complete, legible && (ok || line == "")
	}
	return audited, legible
}

// bloated reports whether most receipts must be for jobs that have gone.
func (r Receipts) bloated(streamBytes int) bool {
	info, err := os.Stat(r.path)
	return err != nil || info.Size() > int64(2*streamBytes+1<<20)
}

// replay returns the latest receipt of each job, and a ticket up to which they name
// every job that there should be.
func (r Receipts) replay() (latest map[string]receipt, upTo uint64, err error) {
	latest = make(map[string]receipt)
	f, err := os.Open(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return latest, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	lines, whole := bufio.NewScanner(f), true
	lines.Buffer(nil, math.MaxInt)
	forgottenUpTo := make(map[string]uint64)
	for lines.Scan() {
		next, ok := parseReceipt(lines.Text())
		switch old := latest[next.id]; {
		case !ok:
			whole = whole && lines.Text() == ""
		case next.kind == complete && whole:
			upTo = next.ticket
		case next.kind == complete:
		case next.kind == forgotten:
			forgottenUpTo[next.batch] = max(forgottenUpTo[next.batch], next.ticket)
		// Two processes may write their receipts out of order.
		case next.ticket > old.ticket, next.ticket == old.ticket && next.kind > old.kind:
			latest[next.id] = next
		}
	}
	for id, last := range latest {
		if ticket, ok := forgottenUpTo[last.batch]; ok && last.ticket <= ticket {
			last.kind = withdrawn
			latest[id] = last
		}
	}
	return latest, upTo, lines.Err()
}
