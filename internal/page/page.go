// Package page writes a chart of lanes as a web page, for aiodebug's tasks and aiosim's hosts.
package page

import (
	_ "embed" // for the page
	"encoding/json"
	"io"
	"strings"
	"time"
)

var (
	//go:embed page.html
	markup string

	//go:embed page.js
	script string
)

// A Chart is what a page shows.
type Chart struct {
	Times   []time.Duration `json:"times"` // of each event; shapes refer to them by index
	Lanes   []*Lane         `json:"lanes"` // each before its children
	Dropped int             `json:"dropped"`

	// Seed names a run of a simulation. If it is set, the lanes are hosts and not tasks.
	Seed string `json:"seed,omitempty"`
}

// A Lane is a row of a chart.
type Lane struct {
	Name   string  `json:"name"`
	Depth  int     `json:"depth"`
	Shapes []Shape `json:"shapes"` // in the order in which they began
}

// A Shape is a stretch of a lane, or a single event if From and To are the same.
type Shape struct {
	Kind   Kind   `json:"kind"`
	From   int    `json:"from"`
	To     int    `json:"to"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"` // a place in the code, a cause or an error
	By     *int   `json:"by,omitempty"`     // the lane that made a request, or sent a message
	Lost   bool   `json:"lost,omitempty"`   // a message never came
}

// A Kind says how a shape is drawn.
type Kind string

// The shapes of a task. Its stretches never overlap, except that a cleanup holds others whole.
const (
	Queued    Kind = "queued"
	Run       Kind = "run"
	Wait      Kind = "wait"
	Cleanup   Kind = "cleanup"
	Request   Kind = "request"
	Throw     Kind = "throw"
	Finished  Kind = "finished"
	Failed    Kind = "failed"
	Cancelled Kind = "cancelled"
)

// The shapes of a host. A message is in the lane of its receiver.
const (
	Up      Kind = "up"
	Fault   Kind = "fault"
	Message Kind = "message"
	Signal  Kind = "signal" // a message that only opens or closes a connection
	Log     Kind = "log"
	Failure Kind = "failure"
	Clue    Kind = "clue" // a line of a failure, at the time that it names
)

// Write writes c as one page that needs no other file and no network.
func (c *Chart) Write(w io.Writer) error {
	head, tail, _ := strings.Cut(strings.Replace(markup, "{{script}}", script, 1), "{{chart}}")
	if _, err := io.WriteString(w, head); err != nil {
		return err
	}
	// The encoder escapes <, > and &, so no name can end the element that holds it.
	if err := json.NewEncoder(w).Encode(c); err != nil {
		return err
	}
	_, err := io.WriteString(w, tail)
	return err
}
