package aiodebug

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/page"
	"github.com/aio-go/aio/internal/stack"
)

// WriteHTML writes the timeline as one page that needs no other file and no network.
func (t *Timeline) WriteHTML(w io.Writer) error { return t.chart().Write(w) }

// A lane is a track's row of the chart, as it is drawn.
type lane struct {
	*page.Lane
	index    int   // in the chart
	state    int   // the index of the open shape other than a cleanup, or -1
	cleanups []int // the indices of the open ones
}

var wordShapes = [...]page.Shape{
	byOutsider: {Kind: page.Request, Label: "cancel"},
	byTimeout:  {Kind: page.Request, Label: "timeout"},
	byGroup:    {Kind: page.Request, Label: "group stops"},
	byCleanup:  {Kind: page.Request, Label: "cleanup's time is up"},
	finished:   {Kind: page.Finished, Label: "finished"},
	failed:     {Kind: page.Failed, Label: "failed"},
	cancelled:  {Kind: page.Cancelled, Label: "cancelled"},
}

// chart pairs the records up into what the page and the trace show.
func (t *Timeline) chart() *page.Chart {
	records, labels, dropped := t.snapshot()
	c := &page.Chart{Times: make([]time.Duration, len(records)), Lanes: []*page.Lane{}, Dropped: dropped}

	tracks := slices.SortedFunc(maps.Keys(labels), func(a, b *track) int { return cmp.Compare(a.id, b.id) })
	order, depths := inTreeOrder(tracks, func(t *track) (self, parent int) { return t.id, t.parent })
	lanes := make(map[*track]*lane, len(tracks))
	for _, i := range order {
		l := &lane{Lane: &page.Lane{Name: labels[tracks[i]].String(), Depth: depths[i], Shapes: []page.Shape{}}, index: len(c.Lanes), state: -1}
		c.Lanes, lanes[tracks[i]] = append(c.Lanes, l.Lane), l
	}

	sites := make(map[*callers]stack.Site)
	for i, r := range records {
		c.Times[i] = r.at
		site, known := sites[r.where]
		if !known && r.where != nil {
			site = stack.Trace(slices.DeleteFunc(slices.Clone(r.where[:]), func(pc uintptr) bool { return pc == 0 })).Site()
			sites[r.where] = site
		}
		lanes[r.track].add(i, r, site, lanes[r.by])
	}
	for _, l := range lanes {
		l.endAll(len(records) - 1)
	}
	return c
}

// add draws the event numbered at.
func (l *lane) add(at int, r record, site stack.Site, by *lane) {
	switch r.kind {
	case observe.Spawned:
		l.become(at, page.Shape{Kind: page.Queued, Label: "not started"})
	case observe.Resumed:
		if l.state < 0 && at > 0 { // the suspension has been dropped
			l.Shapes, l.state = slices.Insert(l.Shapes, 0, page.Shape{Kind: page.Wait, Label: "waiting"}), 0
		}
		l.run(at)
	case observe.Started, observe.CallbackBegan:
		l.run(at)
	case observe.Suspended:
		l.become(at, page.Shape{Kind: page.Wait, Label: cmp.Or(site.Call, "waiting"), Detail: site.Place})
	case observe.CallbackEnded:
		l.endAll(at)
	case observe.CleanupBegan:
		l.cleanups = append(l.cleanups, l.draw(at, page.Shape{Kind: page.Cleanup, Label: "cleanup"}))
		l.run(at)
	case observe.CleanupEnded:
		if n := len(l.cleanups) - 1; n >= 0 {
			l.Shapes[l.cleanups[n]].To, l.cleanups = at, l.cleanups[:n]
		}
		l.run(at)
	case observe.Thrown:
		l.draw(at, page.Shape{Kind: page.Throw, Label: "thrown"})
	case observe.Requested, observe.Ended:
		s := wordShapes[r.word]
		if s.Detail = r.text; by != nil {
			s.By = &by.index
		}
		if l.draw(at, s); r.kind == observe.Ended {
			l.endAll(at)
		}
	}
}

func (l *lane) draw(at int, s page.Shape) (index int) {
	s.From, s.To = at, at
	l.Shapes = append(l.Shapes, s)
	return len(l.Shapes) - 1
}

// become ends the lane's state, and begins the next.
func (l *lane) become(at int, s page.Shape) {
	if l.state >= 0 {
		l.Shapes[l.state].To = at
	}
	l.state = l.draw(at, s)
}

func (l *lane) run(at int) {
	s := page.Shape{Kind: page.Run, Label: "running"}
	if len(l.cleanups) > 0 {
		s.Label = "running cleanup"
	}
	l.become(at, s)
}

func (l *lane) endAll(at int) {
	for _, i := range append(l.cleanups, l.state) {
		if i >= 0 {
			l.Shapes[i].To = at
		}
	}
	l.state, l.cleanups = -1, nil
}
