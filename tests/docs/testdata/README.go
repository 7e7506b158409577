package names

import (
	"sync"
)

type Job struct{}

// The page calls these once with a ctx and once with a Co.
func run[C any](C, Job) error        { return nil }
func ack[C any](C, Job, error) error { return nil }

var (
	mu   sync.Mutex
	done int
)
