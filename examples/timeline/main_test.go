package main

import (
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

func TestTheSupervisorWaitsForTheHandBack(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		start := time.Now()
		err := supervise(co)
		if took := time.Since(start); took != 50*time.Millisecond {
			t.Errorf("it took %v, want 30ms of work and 20ms of cleanup", took)
		}
		return err
	})
}
