package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/anishathalye/porcupine"
)

var keys = []string{"x", "y"}

// An operation is a command as its client saw it.
type operation struct {
	client     int
	cmd        command
	value      string
	server     int // the ID of the one that answered
	begin, end time.Duration
}

func (o operation) String() string {
	what := fmt.Sprintf("%s %s %q", o.cmd.Op, o.cmd.Key, o.cmd.Value)
	if o.cmd.Op == opGet {
		what = fmt.Sprintf("get %s = %q", o.cmd.Key, o.value)
	}
	return fmt.Sprintf("%v to %v, client %d at server%d: %s", o.begin, o.end, o.client, o.server, what)
}

// A history is every operation, in the order in which they ended.
type history struct {
	start      time.Time
	operations []operation
}

// do records c's command. A client retries until it has an answer, so no
// operation is left in doubt.
func (h *history) do(co *aio.Co, id int, c *client, cmd command) (err error) {
	o := operation{client: id, cmd: cmd, begin: time.Since(h.start)}
	if o.value, err = c.do(co, cmd); err != nil {
		return err
	}
	o.server, o.end = c.server+1, time.Since(h.start)
	h.operations = append(h.operations, o)
	return nil
}

// work is a client that sends random commands to random servers for as long as
// more allows. Each value that it writes is unique.
func (h *history) work(co *aio.Co, id int, cluster []string, random *rand.Rand, more func(*aio.Co) bool) error {
	c := newClient(cluster)
	defer c.hangUp()
	for n := 0; more(co); n++ {
		cmd := command{Op: opGet, Key: keys[random.IntN(len(keys))]}
		if op := []string{opGet, opGet, opPut, opAppend}[random.IntN(4)]; op != opGet {
			cmd.Op, cmd.Value = op, fmt.Sprintf("%c%d.", 'a'+id, n)
		}
		if server := random.IntN(len(cluster)); server != c.server && random.IntN(2) == 0 {
			c.moveTo(server)
		}
		if err := h.do(co, id, c, cmd); err != nil {
			return err
		}
	}
	return nil
}

// readAll gets every key, so that no lost write goes unseen.
func (h *history) readAll(co *aio.Co, cluster []string) (map[string]string, error) {
	c, values := newClient(cluster), map[string]string{}
	defer c.hangUp()
	for _, key := range keys {
		if err := h.do(co, 0, c, command{Op: opGet, Key: key}); err != nil {
			return nil, err
		}
		values[key] = h.operations[len(h.operations)-1].value
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values, nil
}

// endedBy counts the operations that had ended by the time d.
func (h *history) endedBy(d time.Duration) int {
	return sort.Search(len(h.operations), func(i int) bool { return h.operations[i].end > d })
}

// register is what one key should behave like.
var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		switch o := input.(operation); o.cmd.Op {
		case opPut:
			return true, o.cmd.Value
		case opAppend:
			return true, state.(string) + o.cmd.Value
		default:
			return o.value == state, state
		}
	},
}

// check returns an error unless one store could have given all the answers,
// taking each command at some instant between its beginning and its end.
func (h *history) check() error {
	for _, key := range keys {
		var all []porcupine.Operation
		for _, o := range h.operations {
			if o.cmd.Key == key {
				// The odd and even times put an end before a beginning at the same instant.
				all = append(all, porcupine.Operation{Input: o, Call: 2*int64(o.begin) + 1, Return: 2 * int64(max(o.end, o.begin+1))})
			}
		}
		if !porcupine.CheckOperations(register, all) {
			return fmt.Errorf("the history is not linearizable:%s", explain(all))
		}
	}
	return nil
}

// explain shows the end of the longest valid order, and the operation that cannot follow.
// Each line begins with a time, so a simulation's timeline draws it there.
func explain(all []porcupine.Operation) string {
	_, info := porcupine.CheckOperationsVerbose(register, all, 0)
	var order []int
	for _, other := range info.PartialLinearizations()[0] {
		if cmp.Or(len(other)-len(order), slices.Compare(other, order)) > 0 {
			order = other
		}
	}
	var text strings.Builder
	for _, i := range order[max(0, len(order)-4):] {
		fmt.Fprintf(&text, "\n\t%v", all[i].Input)
	}
	for i, o := range all {
		if !slices.Contains(order, i) {
			fmt.Fprintf(&text, "\n\t%v  <- impossible", o.Input)
			break
		}
	}
	return text.String()
}

func TestTheCheckTellsGoodHistoriesFromBad(t *testing.T) {
	write := func(op, value string, begin, end time.Duration) operation {
		return operation{cmd: command{Op: op, Key: "y", Value: value}, begin: begin, end: end}
	}
	get := func(value string, begin, end time.Duration) operation {
		return operation{cmd: command{Op: opGet, Key: "y"}, value: value, begin: begin, end: end}
	}
	for name, c := range map[string]struct {
		operations []operation
		good       bool
	}{
		"an old value during a write": {[]operation{write(opPut, "a", 0, 2), get("", 1, 3)}, true},
		"an old value after a write":  {[]operation{write(opPut, "a", 0, 2), get("", 2, 3)}, false},
		"appends in either order":     {[]operation{write(opAppend, "a", 0, 2), write(opAppend, "b", 1, 3), get("ba", 4, 5)}, true},
		"an append twice":             {[]operation{write(opAppend, "a", 0, 2), get("aa", 4, 5)}, false},
		"a value from nowhere":        {[]operation{get("a", 0, 1)}, false},
	} {
		if err := (&history{operations: c.operations}).check(); (err == nil) != c.good {
			t.Errorf("%s: the check said %v", name, err)
		}
	}
}
