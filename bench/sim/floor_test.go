package sim

import (
	"bytes"
	"io"
	"iter"
	"testing"
	"testing/synctest"
	"time"
)

// A bareEnd is a coroutine with room for one message.
type bareEnd struct {
	resume  func() (struct{}, bool)
	message []byte
}

// onBareCoroutines is the floor: the service, synctest's clock, and a switch to each
// receiver and back. It has no loop, stream, fault or record.
func onBareCoroutines(t *testing.T, requests int) {
	synctest.Test(t, func(t *testing.T) {
		var due [10][]*bareEnd // by the millisecond
		now, busy := 0, clients
		start := func(e, peer *bareEnd, do func(line)) (stop func()) {
			e.resume, stop = iter.Pull(func(yield func(struct{}) bool) {
				do(line{func() ([]byte, error) {
					if !yield(struct{}{}) {
						return nil, io.EOF
					}
					return e.message, nil
				}, func(p []byte) error {
					at := &due[(now+int(latency().Milliseconds()))%len(due)]
					peer.message, *at = bytes.Clone(p), append(*at, peer)
					return nil
				}})
			})
			e.resume()
			return stop
		}
		for range clients {
			client, server := new(bareEnd), new(bareEnd)
			defer start(server, client, serve)()
			defer start(client, server, func(l line) {
				if err := use(l, requests); err != nil {
					t.Error(err)
				}
				busy--
			})()
		}
		for busy > 0 {
			time.Sleep(time.Millisecond)
			now++
			arrivals := &due[now%len(due)]
			for _, e := range *arrivals {
				e.resume()
			}
			*arrivals = (*arrivals)[:0]
		}
	})
}
