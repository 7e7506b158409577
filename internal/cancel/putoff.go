package cancel

// patience is how often one request may be put off. It leaves room for a bounded
// retry loop, or for layers of middleware.
const patience = 16

// A Way is how a request that has landed comes to wait again.
type Way uint8

// The ways.
const (
	Swallowed  Way = iota // code that should not have stopped the throw has done so
	Superseded            // another kind of unwinding has taken its place
	Outranked             // failures that it did not cause have come out in its place
	Displaced             // failures that it caused have come out in its place
)

// ways is what each Way does to a request.
var ways = [...]struct {
	to   Stage
	cost uint8
}{
	Swallowed:  {Insistent, 1},
	Superseded: {Overdue, 0},
	Outranked:  {Owed, 0},
	Displaced:  {Owed, 0},
}

// PutOff makes the requests that have landed since the mark wait again. It reports
// whether one of them has now been put off as often as it may be.
func (rs *Requests) PutOff(since Mark, way Way) (spent bool) {
	for rs.LandedSince(since) {
		r, to := rs.landed.Back().Value, ways[way].to
		if r.firm {
			to = max(to, Overdue)
		}
		rs.unland(r, to)
		r.displaced = r.displaced || way == Displaced || r == rs.bound && way != Swallowed
		r.putOffs = min(r.putOffs+ways[way].cost, patience)
		spent = spent || r.putOffs == patience
	}
	return spent
}
