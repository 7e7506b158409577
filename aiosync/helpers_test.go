package aiosync_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio"
)

// run runs main on virtual time, with a deadline in place of a hang.
func run(t *testing.T, main func(*aio.Co)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		err := aio.Run(t.Context(), func(co *aio.Co) error {
			return co.Timeout(24*time.Hour, func() error { main(co); return nil })
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

// start runs fn as a task, and lets it go as far as it can.
func start(co *aio.Co, fn func(*aio.Co)) *aio.Task[struct{}] {
	task := co.Go(func(co *aio.Co) error { fn(co); return nil })
	settle(co)
	return task
}

// settle suspends until no other task is ready.
func settle(co *aio.Co) { co.Sleep(time.Nanosecond) }

// races holds the ways in which a wake-up and a cancellation can meet on one turn.
var races = map[string]func(wake func(), waiter aio.Handle){
	"wake then cancel": func(wake func(), waiter aio.Handle) { wake(); waiter.Cancel() },
	"cancel then wake": func(wake func(), waiter aio.Handle) { waiter.Cancel(); wake() },
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantItems[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantStates(t *testing.T, tasks []*aio.Task[struct{}], want ...aio.State) {
	t.Helper()
	var got []aio.State
	for _, task := range tasks {
		got = append(got, task.State())
	}
	wantItems(t, "states", got, want...)
}

// line starts n tasks that each run fn.
func line(co *aio.Co, n int, fn func(*aio.Co)) (tasks []*aio.Task[struct{}]) {
	for range n {
		tasks = append(tasks, start(co, fn))
	}
	return tasks
}

func wantPanic(t *testing.T, text string, fn func()) {
	t.Helper()
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, text) {
			t.Errorf("panic = %s, want it to contain %q", got, text)
		}
	}()
	fn()
}
