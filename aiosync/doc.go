// Package aiosync has the locks, queues and pools by which the tasks of one aio loop
// wait for each other, and [Select], which waits for one of several things. Each
// wakes its waiters in the order in which they came, and loses nothing when one is
// cancelled. As in asyncio, a running task cannot overtake the waiters at a Mutex or
// Semaphore, but can at a Queue.
//
// Code between two suspensions is already atomic, so a lock is needed only around
// code that suspends. None of these types may be used from another goroutine or
// copied after use. They are built on [aio.WaitQueue] and aio's other exported calls, as
// your own can be.
package aiosync
