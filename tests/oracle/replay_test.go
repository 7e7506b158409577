package oracle_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aio-go/aio"
)

var fresh = flag.String("scenarios", "", "replay this output of oracle.py instead of the recorded one")

type scenario struct {
	Name    string
	Main    []op
	Trace   []string
	Differs string
}

func openScenarios(t *testing.T) io.Reader {
	t.Helper()
	path := *fresh
	if path == "" {
		path = "testdata/scenarios.jsonl.gz"
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	if *fresh != "" {
		return f
	}
	r, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestMatchesCPythonLineForLine(t *testing.T) {
	var traced, differing, failed int
	for in := json.NewDecoder(openScenarios(t)); in.More() && failed < 3; {
		var s scenario
		if err := in.Decode(&s); err != nil {
			t.Fatal(err)
		}
		got := replay(t, s)
		switch {
		case s.Differs != "":
			differing++
		case slices.Equal(got, s.Trace):
			traced++
		default:
			failed++
			t.Errorf("scenario %s: %v\n got: %s\nwant: %s", s.Name, s.Main, strings.Join(got, "\n      "), strings.Join(s.Trace, "\n      "))
		}
	}
	if traced == 0 {
		t.Error("no scenario had a trace")
	}
	t.Logf("%d traces match; %d programs that differ by design ended cleanly", traced, differing)
}

// replay returns the trace of s. The bubble fails the test if a goroutine is left.
func replay(t *testing.T, s scenario) (trace []string) {
	synctest.Test(t, func(t *testing.T) {
		var reports strings.Builder
		m := newMachine()
		err := aio.Run(context.Background(), func(co *aio.Co) error { return m.root(co, s.Main) },
			aio.WithLogger(slog.New(slog.NewTextHandler(&reports, nil))))
		// Programs leave failures unobserved, and those are all that Run may return.
		for _, leaf := range leaves(err) {
			if _, ok := errors.AsType[failure](leaf); !ok {
				t.Errorf("scenario %s: Run returned %v", s.Name, err)
			}
		}
		if strings.Contains(reports.String(), "swallowed") || strings.Contains(reports.String(), "interrupted-panic") {
			t.Errorf("scenario %s: an honest program was reported: %s", s.Name, &reports)
		}
		for name, h := range m.handles {
			if _, isTask := h.(*aio.Task[struct{}]); isTask && !h.Done() {
				t.Errorf("scenario %s: task %s outlived Run", s.Name, name)
			}
		}
		trace = m.trace
	})
	return trace
}
