package aiosim

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aio-go/aio/internal/harness"
	"github.com/aio-go/aio/internal/page"
)

// maxLabel bounds the text of a shape, except a failure's.
const maxLabel = 2000

// writeTimeline returns the path of a page that outlives the test.
func (q *inquiry) writeTimeline(p plan, j *journal) (path string, err error) {
	dir := os.TempDir()
	if flagIsSet("test.artifacts") {
		dir = q.t.ArtifactDir()
	}
	f, err := os.CreateTemp(dir, fmt.Sprintf("aiosim-seed-%d-*.html", p.seed))
	if err != nil {
		return "", err
	}
	chart := j.chart()
	chart.Seed = q.t.Name()
	return f.Name(), errors.Join(chart.Write(f), f.Close())
}

func (j *journal) chart() *page.Chart {
	entries := slices.Concat(j.stretches, j.failures)
	for _, e := range j.drawn.all() {
		if e.kind == messageEntry || e.kind == logEntry && e.host != nil {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return byNumber(a.from, b.from) })

	moments := []moment{j.last}
	for _, e := range entries {
		moments = append(moments, e.from, cmp.Or(e.to, j.last))
	}
	slices.SortFunc(moments, byNumber)
	moments = slices.Compact(moments)
	index := func(m moment) int {
		i, _ := slices.BinarySearchFunc(moments, cmp.Or(m, j.last), byNumber)
		return i
	}

	c := &page.Chart{Dropped: j.drawn.dropped}
	for _, m := range moments {
		c.Times = append(c.Times, m.at)
	}
	for _, name := range j.hosts {
		c.Lanes = append(c.Lanes, &page.Lane{Name: name, Shapes: []page.Shape{}})
	}
	for _, e := range entries {
		shape, hosts := e.shape(index(e.from), index(e.to))
		for _, h := range hosts {
			lane := c.Lanes[h.lane()]
			lane.Shapes = append(lane.Shapes, shape)
		}
	}
	for _, e := range j.failures {
		lane := c.Lanes[e.host.lane()]
		lane.Shapes = append(lane.Shapes, e.clues(c.Times)...)
		slices.SortStableFunc(lane.Shapes, func(a, b page.Shape) int { return cmp.Compare(a.From, b.From) })
	}
	return c
}

// clues returns the later lines of a failure that begin with a time, each at the first event of
// that time. A check of a history fails long after what it finds.
func (e *entry) clues(times []time.Duration) (shapes []page.Shape) {
	for _, line := range strings.Split(e.text, "\n")[1:] {
		line = strings.TrimSpace(line)
		word, _, _ := strings.Cut(line, " ")
		at, err := time.ParseDuration(strings.TrimRight(word, ":,"))
		if err != nil || word == "0" || at < 0 || at > e.from.at || len(shapes) == harness.MaxListed {
			continue
		}
		i, _ := slices.BinarySearch(times, at)
		shapes = append(shapes, page.Shape{Kind: page.Clue, From: i, To: i, Label: line})
	}
	return shapes
}

func byNumber(a, b moment) int { return cmp.Compare(a.number, b.number) }

// lane puts what no host did with the scenario.
func (h *Host) lane() int {
	if h == nil {
		return 0
	}
	return int(h.number) - 1
}

// shape returns how e is drawn, and in whose lanes.
func (e *entry) shape(from, to int) (page.Shape, []*Host) {
	text := e.text
	if e.kind != failureEntry {
		text = strings.ToValidUTF8(text[:min(len(text), maxLabel)], "")
	}
	label, detail, _ := strings.Cut(text, "\n")
	s, hosts := page.Shape{From: from, To: to, Label: label, Detail: detail}, []*Host{e.host}
	switch e.kind {
	case lifeEntry:
		s.Kind = page.Up
	case faultEntry:
		if s.Kind, hosts = page.Fault, e.fault.hosts; e.fault.undo == nil {
			s.To = from
		}
	case messageEntry:
		s.Kind, s.By, s.Lost, hosts = page.Message, new(e.host.lane()), e.lost || e.to == moment{}, []*Host{e.peer}
		if e.signal {
			s.Kind = page.Signal
		}
		if s.Lost && !e.lost {
			s.Detail = "still on its way at the end"
		}
	case logEntry:
		s.Kind, s.To = page.Log, from
	case failureEntry:
		s.Kind, s.To = page.Failure, from
	}
	return s, hosts
}
