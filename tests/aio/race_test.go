//go:build race

package aio_test

// Under the race detector a coroutine costs far more, and idle ones are all kept.
const (
	raceDetector = true
	crowd        = 10_000
)
