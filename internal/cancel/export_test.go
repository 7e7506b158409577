package cancel

import "slices"

// Records counts the records that are waiting.
func (rs *Requests) Records() int { return len(slices.Collect(rs.waiting.All())) }
