package sched_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aio-go/aio/internal/sched"
)

// A rig steps a scheduler by hand, with no goroutine to attend it.
type rig struct {
	sched.Scheduler
	*testing.T
	cancel func()
	log    []string
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r := &rig{T: t, cancel: cancel}
		r.Init(ctx, r.say("ctx"))
		defer r.Close()
		test(r)
	})
}

func (r *rig) say(word string) sched.Step {
	return sched.Func(func() { r.log = append(r.log, word) })
}

// want runs until nothing is ready, and checks what has been said so far.
func (r *rig) want(words string) {
	r.Helper()
	for r.Chores(); r.Ready(); r.Chores() {
		r.BeginTurn()
		for step := r.Peek(); step != nil; step = r.Peek() {
			r.Take()
			step.Run()
		}
	}
	if got := strings.Join(r.log, " "); got != words {
		r.Errorf("got %q, want %q", got, words)
	}
}

func TestStepScheduledDuringATurnRunsOnTheNext(t *testing.T) {
	withRig(t, func(r *rig) {
		r.Schedule(sched.Func(func() { r.Schedule(r.say("c")) }))
		r.Schedule(r.say("a"))
		r.Schedule(r.say("b"))
		r.want("a b c")
	})
}

func TestTimersFireInOrderAndBeforePosts(t *testing.T) {
	withRig(t, func(r *rig) {
		for _, word := range []string{"a", "stopped", "b"} {
			timer := &sched.Timer{Value: r.say(word)}
			if r.Arm(timer, time.Second); word == "stopped" {
				r.Disarm(timer)
			}
		}
		time.Sleep(time.Second - time.Nanosecond)
		r.want("")
		r.Post(r.say("post"))
		time.Sleep(time.Nanosecond)
		r.want("a b post")
	})
}

func TestOnlyWhatCanMakeAStepCountsAsAWayToWake(t *testing.T) {
	withRig(t, func(r *rig) {
		canWake := func(why string, want bool) {
			if r.CanWake() != want {
				t.Errorf("%s: CanWake is not %v", why, want)
			}
		}
		canWake("a live ctx", true)
		r.cancel()
		r.want("ctx")
		r.want("ctx")
		r.Upkeep(r.say("upkeep"), time.Second)
		canWake("the upkeep", false)
		r.Expect(1)
		canWake("a post to come", true)
	})
}

func TestPostIsRunOrRefused(t *testing.T) {
	withRig(t, func(r *rig) {
		if !r.Post(r.say("early")) || r.Seal() {
			t.Error("the inbox was sealed over a post")
		}
		r.want("early")
		if !r.Seal() || r.Post(r.say("late")) {
			t.Error("a sealed inbox took a post")
		}
		r.want("early")
	})
}
