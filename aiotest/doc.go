// Package aiotest tests aio programs on virtual time, and tries the timings of
// cancellation that a test written by hand would miss.
//
// A test is a [Scenario], and there are four ways to run one:
//
//   - [Run] runs it once.
//   - [Sweep] runs it once for each point at which its [Target] can be cancelled.
//   - [SweepFaults] also makes each of the target's Calls and stream operations fail.
//   - [Shuffle] runs it under many orders of the ready tasks. [Orders] gives those
//     to a sweep.
//
// Each run has a loop and a [testing/synctest] bubble of its own, so an hour's sleep
// takes no time. A goroutine that waits for real I/O stops that clock: use
// in-memory streams.
package aiotest
