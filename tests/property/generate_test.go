package property_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// An op is one statement of a generated program.
type op struct {
	kind        string
	n           int // a duration in seconds, or the choice of a task
	body, after []op
}

func (o op) duration() time.Duration { return time.Duration(o.n%4) * time.Second }

func (o op) String() string {
	s := fmt.Sprint(o.kind, o.n)
	for _, block := range [][]op{o.body, o.after} {
		if block != nil {
			s += fmt.Sprint(block)
		}
	}
	return s
}

// The kinds of op, each as often as it should be drawn.
var (
	leaves = strings.Fields(`sleep sleep sleep sleep sleep hang cancel cancel cancel cancel await await shield
		fail fail panic call call failing-call deaf-call stop-group stop-loop`)
	oneBlock  = strings.Fields("spawn spawn child child group group timeout timeout cleanup cleanup recover intercept try swallow retry")
	twoBlocks = strings.Fields("finally finally finally catch refuse defer")
)

func generate(rng *rand.Rand, depth int) []op {
	block := make([]op, 1+rng.IntN(4))
	for i := range block {
		o := &block[i]
		o.n = rng.IntN(12)
		switch draw := rng.IntN(10); {
		case depth == 0 || draw < 5:
			o.kind = leaves[rng.IntN(len(leaves))]
		case draw < 8:
			o.kind, o.body = oneBlock[rng.IntN(len(oneBlock))], generate(rng, depth-1)
			for o.kind == "group" && rng.IntN(3) > 0 {
				o.body = append([]op{{kind: "child", body: generate(rng, depth-1)}}, o.body...)
			}
		default:
			o.kind, o.body, o.after = twoBlocks[rng.IntN(len(twoBlocks))], generate(rng, depth-1), generate(rng, depth-1)
		}
	}
	return block
}
