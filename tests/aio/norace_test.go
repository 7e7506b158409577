//go:build !race

package aio_test

const (
	raceDetector = false
	crowd        = 100_000
)
