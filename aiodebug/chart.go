package aiodebug

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/stack"
)

// A chart is a timeline's records, paired up into what the page and the trace show.
type chart struct {
	Times   []time.Duration `json:"times"` // of each event; shapes refer to them by index
	Lanes   []*lane         `json:"lanes"` // each before its children
	Dropped int             `json:"dropped"`
}

// A lane is a track's row of the chart.
type lane struct {
	Name   string  `json:"name"`
	Depth  int     `json:"depth"`
	Shapes []shape `json:"shapes"` // in the order in which they began

	index    int   // in the chart
	state    int   // the index of the open shape other than a cleanup, or -1
	cleanups []int // the indices of the open ones
}

// A shape is a stretch of a lane, or a single event if From and To are the same.
type shape struct {
	Kind   kind   `json:"kind"`
	From   int    `json:"from"`
	To     int    `json:"to"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"` // a place in the code, a cause or an error
	By     *int   `json:"by,omitempty"`     // the lane that made a request
}

type kind string

// The kinds of shape. A lane's stretches never overlap, except that a cleanup holds
// others whole.
const (
	queuedShape    kind = "queued"
	runShape       kind = "run"
	waitShape      kind = "wait"
	cleanupShape   kind = "cleanup"
	requestShape   kind = "request"
	throwShape     kind = "throw"
	finishedShape  kind = "finished"
	failedShape    kind = "failed"
	cancelledShape kind = "cancelled"
)

func (k kind) isStretch() bool {
	return k == queuedShape || k == runShape || k == waitShape || k == cleanupShape
}

var wordShapes = [...]shape{
	byOutsider: {Kind: requestShape, Label: "cancel"},
	byTimeout:  {Kind: requestShape, Label: "timeout"},
	byGroup:    {Kind: requestShape, Label: "group stops"},
	byCleanup:  {Kind: requestShape, Label: "cleanup's time is up"},
	finished:   {Kind: finishedShape, Label: "finished"},
	failed:     {Kind: failedShape, Label: "failed"},
	cancelled:  {Kind: cancelledShape, Label: "cancelled"},
}

func (t *Timeline) chart() *chart {
	records, labels, dropped := t.snapshot()
	c := &chart{Times: make([]time.Duration, len(records)), Lanes: []*lane{}, Dropped: dropped}

	tracks := slices.SortedFunc(maps.Keys(labels), func(a, b *track) int { return cmp.Compare(a.id, b.id) })
	order, depths := inTreeOrder(tracks, func(t *track) (self, parent int) { return t.id, t.parent })
	lanes := make(map[*track]*lane, len(tracks))
	for _, i := range order {
		l := &lane{Name: labels[tracks[i]].String(), Depth: depths[i], Shapes: []shape{}, index: len(c.Lanes), state: -1}
		c.Lanes, lanes[tracks[i]] = append(c.Lanes, l), l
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
	for _, l := range c.Lanes {
		l.endAll(len(records) - 1)
	}
	return c
}

// add draws the event numbered at.
func (l *lane) add(at int, r record, site stack.Site, by *lane) {
	switch r.kind {
	case observe.Spawned:
		l.become(at, shape{Kind: queuedShape, Label: "not started"})
	case observe.Resumed:
		if l.state < 0 && at > 0 { // the suspension has been dropped
			l.Shapes, l.state = slices.Insert(l.Shapes, 0, shape{Kind: waitShape, Label: "waiting"}), 0
		}
		l.run(at)
	case observe.Started, observe.CallbackBegan:
		l.run(at)
	case observe.Suspended:
		l.become(at, shape{Kind: waitShape, Label: cmp.Or(site.Call, "waiting"), Detail: site.Place})
	case observe.CallbackEnded:
		l.endAll(at)
	case observe.CleanupBegan:
		l.cleanups = append(l.cleanups, l.draw(at, shape{Kind: cleanupShape, Label: "cleanup"}))
		l.run(at)
	case observe.CleanupEnded:
		if n := len(l.cleanups) - 1; n >= 0 {
			l.Shapes[l.cleanups[n]].To, l.cleanups = at, l.cleanups[:n]
		}
		l.run(at)
	case observe.Thrown:
		l.draw(at, shape{Kind: throwShape, Label: "thrown"})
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

func (l *lane) draw(at int, s shape) (index int) {
	s.From, s.To = at, at
	l.Shapes = append(l.Shapes, s)
	return len(l.Shapes) - 1
}

// become ends the lane's state, and begins the next.
func (l *lane) become(at int, s shape) {
	if l.state >= 0 {
		l.Shapes[l.state].To = at
	}
	l.state = l.draw(at, s)
}

func (l *lane) run(at int) {
	s := shape{Kind: runShape, Label: "running"}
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
