//go:build !linux

package main

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiojobs/internal/machine"
)

// suspendOnRequest does nothing where the jobs' processes cannot be found.
func (*workers) suspendOnRequest(*aio.Co, *machine.Machine) error { return nil }
