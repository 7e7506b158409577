package oracle_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosync"
)

// An op is one operation of a program: [id, kind, arguments...].
type op struct {
	id      int
	kind    string
	name    string
	seconds int
	blocks  [][]op
}

func (o *op) UnmarshalJSON(data []byte) error {
	var fields []json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	err := errors.Join(json.Unmarshal(fields[0], &o.id), json.Unmarshal(fields[1], &o.kind))
	for _, arg := range fields[2:] {
		switch arg[0] {
		case '"':
			err = errors.Join(err, json.Unmarshal(arg, &o.name))
		case '[':
			o.blocks = append(o.blocks, nil)
			err = errors.Join(err, json.Unmarshal(arg, &o.blocks[len(o.blocks)-1]))
		default:
			err = errors.Join(err, json.Unmarshal(arg, &o.seconds))
		}
	}
	return err
}

type failure int

func (f failure) Error() string { return "e" + strconv.Itoa(int(f)) }

func leaves(err error) (all []error) {
	switch e := err.(type) { //nolint:errorlint // this walks the tree itself
	case nil:
	case interface{ Unwrap() []error }:
		for _, branch := range e.Unwrap() {
			all = append(all, leaves(branch)...)
		}
	case interface{ Unwrap() error }:
		return leaves(e.Unwrap())
	default:
		all = append(all, err)
	}
	return all
}

func describe(err error) string {
	var names []string
	for _, leaf := range leaves(err) {
		names = append(names, leaf.Error())
	}
	return "error:" + strings.Join(names, "+")
}

// A machine is what the tasks of one program share.
type machine struct {
	start   time.Time
	trace   []string
	stopped bool
	handles map[string]aio.Awaitable[struct{}]
	queue   *aiosync.Queue[int]
	lock    *aiosync.Semaphore
	event   aiosync.Event
}

func newMachine() *machine {
	return &machine{
		start:   time.Now(),
		handles: map[string]aio.Awaitable[struct{}]{},
		queue:   aiosync.NewQueue[int](1),
		lock:    aiosync.NewSemaphore(1),
	}
}

func (m *machine) root(co *aio.Co, main []op) error {
	m.handles["f0"], m.handles["f1"] = aio.NewFuture[struct{}](co), aio.NewFuture[struct{}](co)
	m.spawn(co, "main", main)
	co.Sleep(1000 * time.Second)
	for _, name := range slices.Sorted(maps.Keys(m.handles)) {
		m.trace = append(m.trace, fmt.Sprintf("end %s %v", name, m.handles[name].State()))
	}
	m.stopped = true
	return nil
}

func (m *machine) spawn(in aio.Spawner, name string, body []op) {
	m.handles[name] = aio.Spawn(in, func(co *aio.Co) (struct{}, error) {
		return struct{}{}, frame{m, co, nil}.block(body)
	}).Named(name)
}

// A frame is where an op runs: a task, and its innermost group.
type frame struct {
	*machine
	co    *aio.Co
	group *aio.Group
}

func (f frame) log(id int, outcome string) {
	if !f.stopped {
		f.trace = append(f.trace, fmt.Sprintf("%d %s #%d %s c%d", time.Since(f.start)/time.Second, f.co.Name(), id, outcome, f.co.Cancelling()))
	}
}

func (f frame) block(ops []op) error {
	for _, o := range ops {
		outcome, err := f.run(o)
		if err != nil {
			return err
		}
		f.log(o.id, outcome)
	}
	return nil
}

func (f frame) quietly(id int, ops []op) {
	if err := f.block(ops); err != nil {
		f.log(id, describe(err))
	}
}

func (f frame) run(o op) (outcome string, err error) {
	co := f.co
	body := func() error { return f.block(o.blocks[0]) }
	switch o.kind {
	case "sleep":
		co.Sleep(time.Duration(o.seconds) * time.Second)
	case "fail":
		err = failure(o.id)
	case "try":
		f.quietly(o.id, o.blocks[0])
	case "finally":
		defer func() {
			f.log(o.id, "cleanup")
			f.quietly(o.id, o.blocks[1]) //aiovet:ignore a deferred suspension is what is tested
		}()
		err = body()
	case "catch":
		err = co.Catch(body, func(error) error {
			f.log(o.id, "caught")
			f.quietly(o.id, o.blocks[1])
			return nil
		})
	case "uncancel":
		return strconv.Itoa(co.Uncancel()), nil
	case "spawn":
		f.spawn(co, o.name, o.blocks[0])
	case "child":
		f.spawn(f.group, o.name, o.blocks[0])
	case "group":
		err = co.Group(func(g *aio.Group) error { return frame{f.machine, co, g}.block(o.blocks[0]) })
	case "cancel_group":
		f.group.Cancel()
	case "cancel", "await", "shield", "resolve", "reject":
		return f.useHandle(o), nil
	case "timeout":
		if err = co.Timeout(time.Duration(o.seconds)*time.Second, body); errors.Is(err, aio.ErrTimeout) {
			return "timeout", nil
		}
	case "put":
		err = f.queue.Put(co, o.id)
	case "get":
		item, err := f.queue.Get(co)
		return "item" + strconv.Itoa(item), err
	case "lock":
		f.lock.Acquire(co)
		defer f.lock.Release()
		err = body()
	case "set":
		f.event.Set()
	case "wait":
		f.event.Wait(co)
	default:
		panic("unknown operation " + o.kind)
	}
	return "ok", err
}

func (f frame) useHandle(o op) string {
	h, ok := f.handles[o.name]
	if !ok {
		return "absent"
	}
	var err error
	switch o.kind {
	case "cancel":
		asked := h.Cancel()
		return fmt.Sprintf("%t:%v", asked, h.State())
	case "resolve":
		err = h.(*aio.Future[struct{}]).SetResult(struct{}{})
	case "reject":
		err = h.(*aio.Future[struct{}]).SetError(failure(o.id))
	case "shield":
		_, err = aio.Shield(h).Await(f.co)
	default:
		_, err = h.Await(f.co)
	}
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, aio.ErrInvalidState):
		return "invalid"
	case errors.Is(err, aio.ErrCancelled):
		return "cancelled"
	}
	return describe(err)
}
