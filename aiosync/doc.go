// Package aiosync has the locks and queues by which the tasks of one aio loop wait
// for each other. Each is fair, and loses nothing when a waiter is cancelled.
//
// Code between two suspensions is already atomic, so a lock is needed only around
// code that suspends. None of these types may be used from another goroutine or
// copied after use. They are built on [aio.WaitQueue] alone, as your own can be.
package aiosync
