package cancel

import "github.com/aio-go/aio/internal/list"

// A Deed is something that a task has done and may not get to follow up, such as
// sending a request. Its owner keeps it and uses it again, so doing one does not allocate.
type Deed struct {
	// Passed is set when a cancellation unwinds past where the deed was done.
	Passed bool

	places [2]place
}

type place struct {
	link  list.Node[*Deed]
	trail *Trail
}

// A Trail is the deeds of one stretch of a task. The zero value has none.
type Trail struct{ deeds list.List[*Deed] }

// Put moves d to the trail of the stretch in which it was done, and to that of a
// stretch of another task that encloses it. Either may be nil.
func (d *Deed) Put(own, enclosing *Trail) {
	for i, to := range [...]*Trail{own, enclosing} {
		p := &d.places[i]
		if p.trail == to {
			continue
		}
		if p.trail != nil {
			p.trail.deeds.Remove(&p.link)
		}
		if p.trail, p.link.Value = to, d; to != nil {
			to.deeds.PushBack(&p.link)
		}
	}
}

// First returns one of t's deeds, or nil.
func (t *Trail) First() *Deed {
	if t.deeds.Empty() {
		return nil
	}
	return t.deeds.Front().Value
}

// Pass says that an unwinding passes all of t.
func (t *Trail) Pass() {
	for d := range t.deeds.All() {
		d.Passed = true
	}
}
