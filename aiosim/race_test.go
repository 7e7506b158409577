//go:build race

package aiosim_test

const raceDetector = true
