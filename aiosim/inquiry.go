package aiosim

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aio-go/aio/internal/harness"
)

// These bound the runs of a seed that has failed. They count work and not time, so that its
// report is the same on any machine.
const (
	repeats    = 3  // that must agree with the first run
	maxRepeats = 20 // in search of where runs part, once they are known to
	maxShrinks = 1000
	maxWork    = 20_000_000 // steps of loops
)

// An inquiry runs one seed and, if that fails, finds out why.
type inquiry struct {
	t        *testing.T
	scenario Scenario
	settings *settings
	brief    bool // a failure is only to be reported
	tempRoot func() string
	work     int
}

func (q *inquiry) conduct(p plan) {
	q.tempRoot = sync.OnceValue(q.t.TempDir)
	first := new(journal)
	if testing.Verbose() && !q.brief && harness.Replayed(q.t) {
		first.echo = q.t.Output()
	}
	switch q.play(p, first); {
	case !first.failed() && first.skipped:
		q.t.Skip(first.lines.all()[first.lines.len()-1])
	case !first.failed():
		return
	case q.brief:
		harness.Say(q.t, "%s", failures(first))
		q.t.FailNow()
	}

	shown, steady, leak := q.repeat(p, first)
	all := len(first.faults(true))
	account := fmt.Sprintf("Chaos caused %s", count(all, "fault"))
	if steady && all > 0 {
		if least, smaller, complete := q.shrink(p, first); smaller != first {
			if again, _, _ := q.repeat(least, smaller); again.detailed {
				shown, account = again, fmt.Sprintf("shrunk from %s of Chaos to %d", count(all, "fault"), len(again.faults(true)))
			}
			if !complete {
				account += ", as far as there was time for"
			}
		} else if complete {
			account += ", and each is needed"
		}
	}
	harness.Say(q.t, "%s", q.story(p, shown, account, leak))
	q.t.FailNow()
}

// repeat runs p again, in detail. It returns the best record of j's failure, and whether every
// run failed so. If one took another course, it says where.
func (q *inquiry) repeat(p plan, j *journal) (best *journal, steady bool, leak string) {
	best, steady = j, true
	var earlier *journal
	for n := 0; n < repeats && (n == 0 || q.work < maxWork) || leak != "" && n < maxRepeats && q.work < maxWork; n++ {
		again := q.play(p, &journal{detailed: true})
		if again.symptom != j.symptom {
			steady = false
		} else if !best.detailed {
			best = again
		}
		if earlier != nil && earlier.sum != again.sum {
			return best, steady, parting(earlier, again)
		}
		if earlier = again; again.sum != j.sum || !steady {
			leak = "the later runs agree, but not with the first, which suggests state that outlives a run"
		}
	}
	return best, steady, leak
}

// parting says where two runs first differ.
func parting(a, b *journal) string {
	i := 0
	for i < len(a.first) && i < len(b.first) && a.first[i].sum == b.first[i].sum {
		i++
	}
	if i == maxCompared {
		return fmt.Sprintf("two runs part somewhere after %v of virtual time", a.first[i-1].from.at)
	}
	next := func(j *journal) string {
		if i == len(j.first) {
			return "nothing more"
		}
		e := j.first[i]
		if place := e.trace.Site().Place; e.kind == messageEntry && place != "" {
			return strings.TrimSpace(e.String()) + ", at " + place
		}
		return strings.TrimSpace(e.String())
	}
	text := fmt.Sprintf("two runs agree on %s, and then\n\tone has   %s\n\tthe other %s", count(i, "event"), next(a), next(b))
	if next(a) == next(b) {
		text += "\n\twith other bytes"
	}
	return text
}

// shrink leaves out faults of Chaos for as long as j's failure remains: all of them, then
// halves, and so on. If it is complete, no single one of the rest can be left out.
func (q *inquiry) shrink(p plan, j *journal) (_ plan, _ *journal, complete bool) {
	runs := 0
	for size := len(j.faults(true)); size > 0; {
		progress := false
		for end := len(j.faults(true)); end > 0; end -= size {
			if runs++; runs > maxShrinks || q.work > maxWork {
				return p, j, false
			}
			faults := j.faults(true)
			end = min(end, len(faults))
			fewer := plan{p.seed, p.tape, map[faultID]bool{}}
			for _, e := range slices.Delete(faults, max(0, end-size), end) {
				fewer.only[*e.id] = true
			}
			if tried := q.play(fewer, new(journal)); tried.symptom == j.symptom {
				p, j, progress = fewer, tried, true
			}
		}
		if size > 1 || !progress {
			size /= 2
		}
	}
	return p, j, true
}

// story is the report of a failure.
func (q *inquiry) story(p plan, j *journal, account, leak string) string {
	var b strings.Builder
	b.WriteString("the log")
	if j.lines.dropped > 0 {
		fmt.Fprintf(&b, ", without its first %s", count(j.lines.dropped, "line"))
	}
	b.WriteString(":")
	for _, e := range j.lines.all() {
		if e.kind != failureEntry {
			fmt.Fprintf(&b, "\n%v", e)
		}
	}
	fmt.Fprintf(&b, "\nseed %d failed:\n%s", p.seed, failures(j))
	if faults := j.faults(true); len(faults) > 0 || strings.HasPrefix(account, "shrunk") {
		b.WriteString("\n" + account + listFaults(faults))
	}
	if faults := j.faults(false); len(faults) > 0 {
		b.WriteString("\nthe scenario caused " + count(len(faults), "fault") + listFaults(faults))
	}
	if leak != "" {
		fmt.Fprintf(&b, "\nthe seed does not repeat, so chance leaks in from outside it: %s\n"+
			"the usual causes are ranging over a map, a select with two ready cases, math/rand in place of Sim.Rand, "+
			"a Call that races with another, and a variable outside the scenario", leak)
	}
	if path, err := q.writeTimeline(p, j); err != nil {
		fmt.Fprintf(&b, "\nthe timeline could not be written: %v", err)
	} else {
		b.WriteString("\ntimeline: " + path)
	}
	b.WriteString("\nreplay: " + harness.ReplayCommand(q.t))
	return b.String()
}

func failures(j *journal) string {
	lines := make([]string, len(j.failures))
	for i, e := range j.failures {
		lines[i] = e.String()
	}
	return strings.Join(lines, "\n") + harness.AndMore(j.excess)
}

func listFaults(faults []*entry) string {
	if len(faults) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(":")
	for _, e := range faults[:min(len(faults), maxLines)] {
		if fmt.Fprintf(&b, "\n%v", e); e.to.number > 0 {
			fmt.Fprintf(&b, " for %v", (e.to.at - e.from.at).Round(time.Microsecond))
		}
	}
	return b.String() + harness.AndMore(len(faults)-maxLines)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
