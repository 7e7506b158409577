//go:build race

package coro

// keepAll is set because the race detector leaks about 5 KB for each coroutine
// that ends, which is more than an idle one takes.
const keepAll = true
