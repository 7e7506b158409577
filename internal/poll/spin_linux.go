package poll

import "time"

const (
	// spinTime is about what it costs to put a thread to sleep and wake it again.
	spinTime = 10 * time.Microsecond

	// maxLooks is more than fit in spinTime. It ends a spin on virtual time, which stands still.
	maxLooks = 256

	// maxSkips is how many waits go straight to sleep once spinning keeps failing.
	maxSkips = 63

	// maxStreak makes the loop sleep now and then, so that the goroutines which
	// share its processor need not wait for it to be preempted.
	maxStreak = 255
)

// A spinner looks for events for a moment before the loop sleeps, for as long as
// that pays: with a peer on the same machine, sleeping is most of a round trip.
type spinner struct{ skips, backoff, streak int }

// spin reports whether collect has found events.
func (s *spinner) spin(collect func(uintptr) bool) bool {
	if s.skips > 0 {
		s.skips--
		return false
	}
	if collect(0) {
		return true // which says nothing about spinning
	}
	if s.streak++; s.streak > maxStreak {
		s.streak = 0
		return false
	}
	for start, looks := time.Now(), 0; looks < maxLooks && time.Since(start) < spinTime; looks++ {
		if collect(0) {
			s.backoff = 0
			return true
		}
	}
	s.backoff = min(2*s.backoff+1, maxSkips)
	s.skips, s.streak = s.backoff, 0
	return false
}
