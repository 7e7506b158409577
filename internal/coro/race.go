//go:build race

package coro

// keepAll is set because the race detector leaks memory for each coroutine that is
// made, so ending one and making another costs more than keeping it.
const keepAll = true
