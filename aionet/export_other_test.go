//go:build !linux

package aionet

import "github.com/aio-go/aio"

// UsePortable has nothing to do here: there is no other back end.
func UsePortable(*aio.Co) {}
