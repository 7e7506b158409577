// Package aiohttp joins tasks to [net/http], which does all of the protocol.
//
//   - [Handler] runs a task for each request, and a client that leaves cancels it.
//   - [Serve] runs a server until it is cancelled, and then drains it within a bound.
//   - [Fetch] makes a request, and closes its body however the task ends.
//
// A response is either whole or aborted. If its handler is cancelled, or fails part of
// the way through, the client gets an error and not a short body that looks complete.
package aiohttp
