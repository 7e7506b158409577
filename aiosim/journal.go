package aiosim

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/stack"
)

const (
	maxCompared = 50_000 // the first entries, among which two runs are searched for where they part
	maxDrawn    = 20_000 // the last entries, for the timeline
	maxLines    = 100    // the last lines of the log
	maxPreview  = 60     // bytes of a message
)

var (
	hashSeed = maphash.MakeSeed()

	// incidental is what differs between two runs that take the same course.
	incidental = regexp.MustCompile(`0x[0-9a-f]+\??|goroutine \d+|bubble \d+`)
)

type entryKind uint8

const (
	lifeEntry entryKind = iota
	faultEntry
	messageEntry
	logEntry
	failureEntry
)

// A moment is a time, and a place among all that happened. The zero value has not come yet.
type moment struct {
	number int
	at     time.Duration
}

// An entry is something that happened, at once or over a stretch of time.
type entry struct {
	kind     entryKind
	from, to moment
	host     *Host // nil for a goroutine's log
	text     string
	sum      uint64 // of the course up to here

	peer   *Host // of a message
	signal bool
	lost   bool
	trace  stack.Trace

	fault *fault
	id    *faultID // nil for a fault by hand
}

// A journal is the record of a run. Unless it is detailed, it keeps only a checksum of the
// messages, so that a seed which passes costs little. Any goroutine may log to it.
type journal struct {
	detailed bool
	echo     io.Writer // is given the log as it grows, if not nil
	epoch    time.Time
	hosts    []string
	steps    int
	halted   atomic.Bool // nothing more can be learnt from the run

	mu        sync.Mutex
	closed    bool
	last      moment
	sum       uint64
	stretches []*entry // the lives and the faults
	first     []*entry
	drawn     latest[*entry]
	lines     latest[*entry]
	failures  []*entry
	excess    int    // failures that were not kept
	symptom   string // of the first failure; shrinking keeps it the same
	skipped   bool
}

// latest keeps the end of a series.
type latest[T any] struct {
	queue[T]
	dropped int
}

func (l *latest[T]) add(v T, limit int) {
	if l.push(v); l.len() > limit {
		l.pop()
		l.dropped++
	}
}

func (j *journal) tick() moment {
	j.last = moment{j.last.number + 1, time.Since(j.epoch)}
	return j.last
}

// mix adds to the checksum.
func (j *journal) mix(at time.Duration, host, peer *Host, content uint64) {
	var hosts uint64
	if host != nil {
		hosts = host.number << 32
	}
	if peer != nil {
		hosts |= peer.number
	}
	j.sum = maphash.Comparable(hashSeed, [...]uint64{j.sum, uint64(at), hosts, content})
}

func (j *journal) keep(e *entry) {
	if e.sum = j.sum; !j.detailed {
		return
	}
	if len(j.first) < maxCompared {
		j.first, e.trace = append(j.first, e), slices.Clone(stack.Here())
	}
	j.drawn.add(e, maxDrawn)
}

// add records anything but a message. It returns nil once the verdict has been taken.
func (j *journal) add(e *entry) *entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil
	}
	e.from = j.tick()
	text := e.text
	if strings.Contains(text, "0x") || strings.Contains(text, "goroutine") {
		text = incidental.ReplaceAllString(text, "")
	}
	j.mix(e.from.at, e.host, nil, maphash.String(hashSeed, text))
	j.keep(e)
	switch {
	case e.kind == lifeEntry || e.kind == faultEntry:
		j.stretches = append(j.stretches, e)
	case e.kind == failureEntry && len(j.failures) < harness.MaxListed:
		j.failures = append(j.failures, e)
	case e.kind == failureEntry:
		j.excess++
	}
	if j.lines.add(e, maxLines); j.echo != nil {
		fmt.Fprintln(j.echo, e)
	}
	return e
}

// sent records a message, which has a name or else bytes. It returns nil unless j is detailed.
func (j *journal) sent(from, to *Host, name string, p []byte) *entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return nil
	}
	j.mix(from.sim.now, from, to, maphash.Bytes(hashSeed, p)+uint64(len(name)))
	if !j.detailed {
		return nil
	}
	e := &entry{kind: messageEntry, from: j.tick(), host: from, peer: to, text: name, signal: name != ""}
	if name == "" {
		e.text = preview(p)
	}
	j.keep(e)
	return e
}

// preview quotes the beginning of a message, if that is text.
func preview(p []byte) string {
	head := p[:min(len(p), maxPreview)]
	for i := 1; i < utf8.UTFMax && len(head) < len(p) && !utf8.RuneStart(p[len(head)]); i++ {
		head = head[:len(head)-1]
	}
	switch text := string(head); {
	case !utf8.Valid(head) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }):
		return fmt.Sprintf("%d B", len(p))
	case len(head) < len(p):
		return strconv.Quote(text) + "…"
	default:
		return strconv.Quote(text)
	}
}

// finish ends the stretch of e, which may be nil.
func (j *journal) finish(e *entry) {
	if e == nil {
		return
	}
	j.mu.Lock()
	open := !j.closed
	if open {
		e.to = j.tick()
	}
	j.mu.Unlock()
	if open && e.kind == faultEntry && e.fault.kind < shuttingDown {
		j.note(e.host, "end of: "+e.text)
	}
}

func (j *journal) lost(e *entry) {
	if j.finish(e); e != nil && e.to.number > 0 {
		e.lost = true
	}
}

func (j *journal) born(h *Host) *entry {
	if h.lives > 1 {
		return j.add(&entry{kind: lifeEntry, host: h, text: "restart"})
	}
	return j.add(&entry{kind: lifeEntry, host: h, text: "start"})
}

func (j *journal) fault(f *fault, id *faultID) *entry {
	return j.add(&entry{kind: faultEntry, text: f.text, fault: f, id: id})
}

// note logs text. Without a host, it is left out of the timeline.
func (j *journal) note(h *Host, text string) { j.add(&entry{kind: logEntry, host: h, text: text}) }

// report logs text, which fails the seed if it tells of a fault.
func (j *journal) report(h *Host, text string, fault bool) {
	if fault {
		j.flag(h, "", text)
	} else {
		j.note(h, text)
	}
}

// flag fails the seed. Without a symptom, that is the first words of text.
func (j *journal) flag(h *Host, symptom, text string) {
	if j.add(&entry{kind: failureEntry, host: h, text: text}) != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.symptom = cmp.Or(j.symptom, symptom, gist(text))
	}
}

// fail is flag for a failure that ends the run. What goes wrong after one is its echo.
func (j *journal) fail(h *Host, symptom, text string) {
	j.flag(h, symptom, text)
	j.halted.Store(true)
	j.close()
}

var particulars = regexp.MustCompile(`"[^"]*"|\S*\d\S*`)

// gist returns the beginning of a failure, without its names and numbers.
func gist(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	kind, detail, _ := strings.Cut(particulars.ReplaceAllString(line, ""), ": ")
	words := strings.Fields(detail)
	return fmt.Sprint(kind, words[:min(len(words), 2)])
}

func (j *journal) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
}

// leftBlocked is told, after the run, that a goroutine has outlived it.
func (j *journal) leftBlocked() {
	if !j.failed() {
		j.symptom = "goroutine"
		j.failures = []*entry{{kind: failureEntry, from: j.last, text: "a goroutine is still blocked or asleep after every host has stopped; " +
			"have its host wait for it, or use aio.Call" + blockedAt()}}
	}
}

func (j *journal) failed() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.failures) > 0
}

// faults returns the faults that happened: those of Chaos, or those by hand.
func (j *journal) faults(ofChaos bool) []*entry {
	return slices.DeleteFunc(slices.Clone(j.stretches), func(e *entry) bool { return e.kind != faultEntry || (e.id != nil) != ofChaos })
}

// String is e as a line of the log.
func (e *entry) String() string {
	who, text := "", harness.Indent(e.text)
	switch {
	case e.kind == messageEntry:
		who, text = e.host.name+": ", fmt.Sprintf("sends %s to %s", text, e.peer.name)
	case e.host != nil:
		who = e.host.name + ": "
	}
	return fmt.Sprintf("%8.3fs %s%s", e.from.at.Seconds(), who, text)
}
