package aiodebug_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiodebug"
	"github.com/aio-go/aio/aiotest"
)

type trace struct {
	TraceEvents []struct {
		Name, Cat, Ph string
		Ts            float64
		End           float64 `json:"-"`
		Tid           int
		Args          struct{ Name, By, Detail string }
	}
	OtherData struct{ DroppedEvents int }
}

func traceOf(t *testing.T, timeline *aiodebug.Timeline) (tr trace) {
	t.Helper()
	var b bytes.Buffer
	if err := errors.Join(timeline.WriteJSON(&b), json.Unmarshal(b.Bytes(), &tr)); err != nil {
		t.Fatal(err)
	}
	// Viewers need each thread's events in order, and its stretches to nest.
	var open []int
	for i, e := range tr.TraceEvents {
		switch n := len(open) - 1; {
		case e.Ph == "M" && n >= 0, e.Ph == "E" && (n < 0 || tr.TraceEvents[open[n]].Name != e.Name), e.Ph != "M" && e.Ts < tr.TraceEvents[i-1].Ts:
			t.Fatalf("event %d is out of place in %s", i, &b)
		case e.Ph == "B":
			open = append(open, i)
		case e.Ph == "E":
			tr.TraceEvents[open[n]].End, open = e.Ts, open[:n]
		}
	}
	if len(open) > 0 {
		t.Fatalf("events %v never end in %s", open, &b)
	}
	return tr
}

// story has a line for each task, without the steps that take no virtual time.
func (tr trace) story() string {
	var b strings.Builder
	for _, e := range tr.TraceEvents {
		switch {
		case e.Name == "thread_name":
			fmt.Fprintf(&b, "\n%s:", e.Args.Name)
		case e.End > e.Ts:
			fmt.Fprintf(&b, " %s[%g-%g]", e.Name, e.Ts/1e6, e.End/1e6)
		case e.Ph == "i":
			fmt.Fprintf(&b, " %s@%g", e.Name, e.Ts/1e6)
			if e.Args.By != "" {
				fmt.Fprintf(&b, "(%s)", e.Args.By)
			}
		}
	}
	return b.String()
}

func eventful(_ *testing.T, co *aio.Co) error {
	worker := co.Go(func(co *aio.Co) error {
		return co.Group(func(g *aio.Group) error { g.Go(slowToStop).Named("job"); return nil })
	}).Named("worker")
	other := co.Go(func(co *aio.Co) error { return co.Timeout(time.Second, func() error { return idle(co) }) }).Named("late")
	co.After(3*time.Second, func() { worker.Cancel() })
	co.Sleep(2 * time.Second)
	_, _ = other.Result()
	return co.CancelAndWait(worker)
}

func TestTimelineTellsTheStoryOfACancellation(t *testing.T) {
	timeline := aiodebug.NewTimeline(1000)
	aiotest.Run(t, eventful, timeline.Option())
	tr := traceOf(t, timeline)
	const want = `
main: Sleep[0-2] CancelAndWait[2-12] finished@12
worker: Group[0-2] cancel@2(main) thrown@2 Group[2-3] cancel@3((callbacks)) thrown@3 Group[3-12] cancelled@12
job: Event.Wait[0-2] cancel@2(worker) thrown@2 cleanup[2-12] Sleep[2-12] cancel@3 cancelled@12
late: Event.Wait[0-1] timeout@1 thrown@1 failed@1
(callbacks):`
	if got := tr.story(); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
	contains(t, fmt.Sprint(tr), "timeline_test.go:", "aio: timed out")
}

func TestEveryCapacityKeepsTheLatestEventsWellFormed(t *testing.T) {
	for capacity, total := 1, 0; capacity == 1 || capacity <= total; capacity++ {
		timeline := aiodebug.NewTimeline(capacity)
		aiotest.Run(t, eventful, timeline.Option())
		tr := traceOf(t, timeline)
		if capacity == 1 {
			total = tr.OtherData.DroppedEvents + 1
		}
		if got := tr.OtherData.DroppedEvents; got != total-capacity {
			t.Errorf("a capacity of %d dropped %d of %d events", capacity, got, total)
		}
		contains(t, tr.story(), "finished@12")
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryStaysFlat(t *testing.T) {
	var m aiodebug.Monitor
	timeline := aiodebug.NewTimeline(1000)
	err := aio.Run(t.Context(), func(co *aio.Co) error {
		churn := func(n int) int {
			for range n {
				big := strings.Repeat("x", 1<<14)
				_, _ = co.Go(func(co *aio.Co) error { co.Yield(); return errors.New(big) }).Named(big).Await(co)
			}
			return liveHeap()
		}
		before := churn(1)
		if grown := churn(20_000) - before; grown > 1<<20 {
			t.Errorf("the heap grew by %d bytes", grown)
		}
		return nil
	}, timeline.Option(), m.Option(), aiodebug.Watchdog(time.Hour))
	if err != nil {
		t.Fatal(err)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `</script><img src=x onerror=alert(1)><!-- {{script}} "&` + "\u2028"
	timeline := aiodebug.NewTimeline(100)
	aiotest.Run(t, func(_ *testing.T, co *aio.Co) error {
		task := co.Go(idle).Named(name)
		task.CancelCause(errors.New(name))
		return co.CancelAndWait(task)
	}, timeline.Option())
	contains(t, traceOf(t, timeline).story(), name)

	var page strings.Builder
	if err := timeline.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(page.String(), "<img") || strings.Contains(page.String(), "://") {
		t.Error("the page has a name as markup, or refers to another file")
	}
	_, data, _ := strings.Cut(page.String(), `type="application/json">`)
	data, _, _ = strings.Cut(data, "</script>")
	var chart struct{ Lanes []struct{ Name string } }
	if err := json.Unmarshal([]byte(data), &chart); err != nil || len(chart.Lanes) != 2 || chart.Lanes[1].Name != name {
		t.Errorf("the page holds %q, %v", chart, err)
	}
}

func TestTimelineCanBeWrittenWhileLoopsRecord(t *testing.T) {
	timeline := aiodebug.NewTimeline(200)
	option := timeline.Option()
	for range 2 {
		loop := aio.Start(t.Context(), option)
		defer loop.Stop()                                            //nolint:errcheck // nothing in it fails
		go aio.Do(t.Context(), loop, func(co *aio.Co) (int, error) { //nolint:errcheck // Stop cancels it
			for {
				_, _ = co.Go(func(co *aio.Co) error { co.Yield(); return nil }).Named("child").Await(co)
			}
		})
	}
	for seen := 0; seen < 20; {
		if strings.Contains(traceOf(t, timeline).story(), "child:") {
			seen++
		}
	}
}

func TestTimelineHandler(t *testing.T) {
	server := httptest.NewServer(aiodebug.NewTimeline(10))
	defer server.Close()
	for query, want := range map[string][]string{
		"":             {"200", "text/html", `"lanes":[]`},
		"?format=json": {"200", "application/json", `"traceEvents":[]`},
		"?format=svg":  {"400", "must be html or json"},
	} {
		response, err := http.Get(server.URL + query)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			t.Fatal(err)
		}
		contains(t, response.Status+response.Header.Get("Content-Type")+string(body), want...)
	}
}
