package aiodebug

import (
	"encoding/json"
	"io"
	"time"

	"github.com/aio-go/aio/internal/page"
)

// A traceEvent is an entry of Chrome's Trace Event Format.
type traceEvent struct {
	Name     string         `json:"name"`
	Category page.Kind      `json:"cat,omitempty"`
	Phase    string         `json:"ph"` // "B" begins, "E" ends, "i" is an instant, "M" describes a thread
	Time     float64        `json:"ts"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     map[string]any `json:"args,omitempty"`
}

// WriteJSON writes the timeline in Chrome's Trace Event Format, the JSON that trace
// viewers such as Perfetto read. Each task is a thread.
func (t *Timeline) WriteJSON(w io.Writer) error {
	c := t.chart()
	events := []traceEvent{}
	for i, l := range c.Lanes {
		add := func(e traceEvent) {
			e.Process, e.Thread = 1, i+1
			events = append(events, e)
		}
		add(traceEvent{Name: "thread_name", Phase: "M", Args: map[string]any{"name": l.Name}})
		add(traceEvent{Name: "thread_sort_index", Phase: "M", Args: map[string]any{"sort_index": i}})
		// Each stretch is a beginning and an end. Given a duration instead, a viewer
		// would add it in floating point, and find that neighbours overlap.
		var open []page.Shape
		endBy := func(event int) {
			for n := len(open) - 1; n >= 0 && open[n].To <= event; n-- {
				end := newTraceEvent(c, open[n])
				end.Phase, end.Time, open = "E", microseconds(c.Times[open[n].To]), open[:n]
				add(end)
			}
		}
		for _, s := range l.Shapes {
			if isStretch(s.Kind) {
				endBy(s.From)
				open = append(open, s)
			}
			add(newTraceEvent(c, s))
		}
		endBy(len(c.Times))
	}
	return json.NewEncoder(w).Encode(map[string]any{
		"traceEvents": events,
		"otherData":   map[string]int{"droppedEvents": c.Dropped},
	})
}

func newTraceEvent(c *page.Chart, s page.Shape) traceEvent {
	e := traceEvent{Name: s.Label, Category: s.Kind, Phase: "i", Time: microseconds(c.Times[s.From])}
	if isStretch(s.Kind) {
		e.Phase = "B"
	}
	if s.Detail != "" || s.By != nil {
		e.Args = make(map[string]any)
	}
	if s.Detail != "" {
		e.Args["detail"] = s.Detail
	}
	if s.By != nil {
		e.Args["by"] = c.Lanes[*s.By].Name
	}
	return e
}

func isStretch(k page.Kind) bool {
	return k == page.Queued || k == page.Run || k == page.Wait || k == page.Cleanup
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
