// Package aiosim runs a whole distributed system in one go test, under faults that a seed
// chooses and replays.
//
// A test is a [Scenario]. It starts hosts, causes faults or lets [Sim.Chaos] do so, and
// checks what must hold:
//
//	aiosim.Run(t, 1000, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
//		disk := map[string]string{} // it outlives a crash
//		db := sim.Host("db", func(co *aio.Co) error { return serve(co, ":7000", disk) })
//		sim.Chaos(db)
//		acked := putMany(co, "db:7000")
//		sim.Heal()
//		return checkAll(co, "db:7000", acked)
//	})
//
// The code under test does not change. In a host's tasks, the "tcp" and "udp" of package
// aionet are a simulated network, on which a host's name resolves. Time is virtual, as
// in [testing/synctest].
//
// Each life of a host is a loop of its own, and one goroutine steps them all. So hosts may
// share plain data without a lock, but no task, future, queue or connection.
//
// A seed that fails is shrunk: faults of Chaos are left out until no single one more can be,
// or the search has used up its runs. The seed is printed with those that remain, its log,
// a command that replays it, and the path of a timeline.
package aiosim
