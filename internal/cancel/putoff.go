package cancel

// Patience is what one request allows for being put off. It leaves room for a bounded
// retry loop, or for layers of middleware.
const Patience = 16

// A Way is how a request is put off.
type Way uint8

// The ways.
const (
	Swallowed   Way = iota // code that should not have stopped the throw has done so
	Intercepted            // it has been shown as an error to code that cannot be unwound
	Superseded             // another kind of unwinding has taken its place
	Outranked              // failures that it did not cause have come out in its place
	Displaced              // failures that it caused have come out in its place
	Outwaited              // it was held during a cleanup, and the task is about to go on
)

// ways is what each Way does to a request, and the one place where that is counted.
var ways = [...]struct {
	to   Stage
	cost uint8
}{
	Swallowed:   {Insistent, 1},
	Intercepted: {Insistent, 1},
	Superseded:  {Overdue, 1},
	Outranked:   {Owed, 6}, // the third spends it
	Displaced:   {Owed, 6},
	Outwaited:   {Overdue, 1},
}

// PutOff makes the requests that have landed since the mark wait again. It charges
// them, and those that are overdue, and returns the least patience that one of them has
// left. At zero or less, its caller should not let the task go on.
//
// The mark is when the scope that puts them off began. It costs a request nothing if
// that has been put off since, so nested scopes count once and a loop each time round.
func (rs *Requests) PutOff(since Mark, way Way) (left int) {
	rs.now++
	left = Patience
	for r := range rs.waiting.All() {
		if way != Swallowed && r.stage >= Overdue && !rs.holds(r) {
			left = min(left, rs.charge(r, since, way))
		}
	}
	for rs.LandedSince(since) {
		r, to := rs.landed.Back().Value, ways[way].to
		if r.firm {
			to = max(to, Overdue)
		}
		rs.unland(r, to)
		r.displaced = r.displaced || way == Displaced || r == rs.bound && way != Swallowed
		r.intercepted = way == Intercepted
		left = min(left, rs.charge(r, since, way))
	}
	return left
}

func (rs *Requests) charge(r *Request, since Mark, way Way) (left int) {
	if way == Swallowed || since >= r.putOff { // no scope marks where a swallow began
		r.spent = min(r.spent+ways[way].cost, 4*Patience)
	}
	r.putOff = rs.now
	return Patience - int(r.spent)
}

// Spent reports whether a waiting request has no patience left.
func (rs *Requests) Spent() bool {
	for r := range rs.waiting.All() {
		if r.spent >= Patience && !rs.holds(r) {
			return true
		}
	}
	return false
}
