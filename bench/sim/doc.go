// Package sim times aiosim beside goroutines under testing/synctest, and prints a Markdown
// table. Both need a test to run in, so from the repository's root:
//
//	go test -C bench/sim -table
//
// The service is the same in both: 16 clients each keep a connection to one server, and add
// to a counter there, a line for each request and each answer. Every message takes a random
// 1 to 9 ms of virtual time, and every answer is checked. The goroutines talk over
// net.Pipe, with two ways to make the latency. Bare coroutines show the most that a
// simulator on iter.Pull and synctest could do.
package sim
