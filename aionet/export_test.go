package aionet

// Gathering reports whether a small write that begins now would be gathered.
func Gathering(c *Conn) bool {
	return !c.writersQueued() && c.gathering.writes > 0 && c.gathering.Len() < maxGathered/2 && c.end.spent < budget/2
}
