package names

import (
	"time"
)

var (
	stall time.Duration
	path  string
)
