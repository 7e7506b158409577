//go:build !race

package coro

const keepAll = false
