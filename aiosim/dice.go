package aiosim

import (
	"math/bits"
	"time"
)

// A dice is a stream of chance. Each connection, life and call of Chaos has its own, so
// that leaving a fault out changes little else. It is SplitMix64.
type dice struct {
	state uint64
	tape  *[]byte // while it lasts, each byte decides one choice
}

// What a dice is for.
const (
	forScenario uint64 = iota
	forChaos
	forLife
	forSocket
)

func (s *Sim) dice(keys ...uint64) dice {
	d := dice{state: s.plan.seed}
	for _, key := range keys {
		d.state = d.Uint64() ^ key
	}
	return d
}

func (d *dice) Uint64() uint64 {
	d.state += 0x9e3779b97f4a7c15
	z := (d.state ^ d.state>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	z ^= z >> 31
	if d.tape != nil && len(*d.tape) > 0 {
		z = uint64((*d.tape)[0])<<56 | z>>8
		*d.tape = (*d.tape)[1:]
	}
	return z
}

// below returns a number from 0 to n-1.
func (d *dice) below(n int) int {
	high, _ := bits.Mul64(d.Uint64(), uint64(n))
	return int(high)
}

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

// between returns least and some whole milliseconds, up to most.
func (d *dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.below(int((most-least)/time.Millisecond)+1))*time.Millisecond
}
