package cancel_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/aio-go/aio/internal/cancel"
)

// A machine is a Requests with one owner, driven by words.
type machine struct {
	cancel.Requests
	own     cancel.Request
	mark    cancel.Mark
	answers []string
}

func (m *machine) do(word string) {
	verb, cause, _ := strings.Cut(word, ":")
	plea := cancel.Plea{Times: 1}
	if cause != "" {
		plea.Cause = errors.New(cause)
	}
	putOff := func(way cancel.Way) func() {
		return func() {
			if m.PutOff(m.mark, way) <= 0 {
				m.answers = append(m.answers, "spent")
			}
		}
	}
	map[string]func(){
		"ask":       func() { m.Ask(plea, cancel.Owed) },
		"timeout":   func() { m.Make(&m.own, cancel.Timeout, 1, 0, plea, cancel.Owed) },
		"insist":    func() { m.Insist(plea) },
		"doom":      func() { m.Doom(&m.own, 1, plea) },
		"hold":      func() { m.Hold(1) },
		"release":   m.Release,
		"forward":   m.Forward,
		"absorb":    func() { m.Absorb(false) },
		"displace":  func() { m.Absorb(true) },
		"land":      m.Land,
		"renew":     m.Renew,
		"mark":      func() { m.mark = m.Now() },
		"refuse":    func() { m.Refuse(m.mark) },
		"swallowed": putOff(cancel.Swallowed),
		"panicked":  putOff(cancel.Superseded),
		"outranked": putOff(cancel.Outranked),
		"displaced": putOff(cancel.Displaced),
		"outwaited": putOff(cancel.Outwaited),
		"withdraw":  func() { m.answers = append(m.answers, fmt.Sprint("displaced=", m.Withdraw(&m.own))) },
		"causes":    func() { m.answers = append(m.answers, fmt.Sprintf("%q", m.CauseSince(m.mark))) },
	}[verb]()
}

func (m *machine) String() string {
	var parts []string
	total := 0
	for r := range m.All() {
		total += r.Times
		parts = append(parts, fmt.Sprintf("%d %v %s", r.Times, r.Owner, r.Stage))
	}
	if m.Has(cancel.Insistent) {
		parts = append(parts, "insistent")
	}
	if total != m.Count() {
		parts = append(parts, fmt.Sprint("but Count is ", m.Count()))
	}
	return strings.Join(append(parts, m.answers...), ", ")
}

func TestTransitions(t *testing.T) {
	for _, c := range [][2]string{
		{"ask", "1 outside owed"},
		{"ask ask ask", "3 outside owed"},
		{"ask forward", "1 outside forwarded"},
		{"ask forward absorb", "1 outside overdue"},
		{"ask timeout land", "1 outside landed, 1 Timeout landed"},
		{"ask land ask", "1 outside landed, 1 outside owed"},

		{"hold ask timeout land", "1 outside held, 1 Timeout held"},
		{"hold hold ask release", "1 outside held"},
		{"hold ask release", "1 outside overdue"},
		{"ask hold release", "1 outside overdue"},
		{"hold ask release hold ask release", "2 outside overdue"},
		{"hold insist release", "1 outside overdue, insistent"},

		{"hold hold doom land", "1 Cleanup landed"},
		{"hold doom land renew", "1 Cleanup overdue"},
		{"hold doom land withdraw renew", "displaced=false"},
		{"hold doom land outranked", "1 Cleanup overdue"},

		{"ask land swallowed", "1 outside overdue, insistent"},
		{"ask land panicked", "1 outside overdue"},
		{"ask land outranked", "1 outside owed"},
		{"ask land mark timeout land outranked", "1 outside landed, 1 Timeout owed"},
		{"ask" + strings.Repeat(" land swallowed", 15), "1 outside overdue, insistent"},
		{"ask" + strings.Repeat(" land swallowed", 16), "1 outside overdue, insistent, spent"},
		{"ask" + strings.Repeat(" mark land outranked", 2), "1 outside owed"},
		{"ask" + strings.Repeat(" mark land outranked", 3), "1 outside owed, spent"},
		{"ask" + strings.Repeat(" land outranked", 20), "1 outside owed"},
		{"ask" + strings.Repeat(" mark hold release outwaited", 16), "1 outside overdue, spent"},
		{"ask" + strings.Repeat(" hold release outwaited", 20), "1 outside overdue"},
		{"ask hold" + strings.Repeat(" mark outwaited", 20), "1 outside held"},

		{"ask timeout land withdraw", "1 outside landed, displaced=false"},
		{"timeout land outranked withdraw", "displaced=false"},
		{"timeout land displaced withdraw", "displaced=true"},
		{"timeout forward displace withdraw", "displaced=true"},

		{"ask ask land refuse", "1 outside landed"},
		{"ask land ask refuse", "1 outside landed"},
		{"ask land mark refuse", "1 outside landed"},
		{"timeout insist land refuse", "1 Timeout landed, 1 outside landed"},
		{"ask land hold refuse", "1 outside landed"},
		{"ask:a ask:b land refuse causes", `1 outside landed, "a"`},
		{"ask:a land mark ask ask:b land causes", `1 outside landed, 1 outside landed, 1 outside landed, "b"`},
		{"ask:a timeout:b land causes", `1 outside landed, 1 Timeout landed, "a\nb"`},
	} {
		m := new(machine)
		for word := range strings.FieldsSeq(c[0]) {
			m.do(word)
		}
		if got := m.String(); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

// A scan of the waiting list is part of each suspension, so it must stay short.
func TestHeldRequestsWithManyCausesShareOneRecord(t *testing.T) {
	m := new(machine)
	for i := range 100 {
		m.do("hold")
		m.do(fmt.Sprint("ask:", i))
		m.do("release")
	}
	if m.Records() != 1 || m.Count() != 100 {
		t.Errorf("%d requests are in %d records", m.Count(), m.Records())
	}
}
