// Package oracle holds the test that replays programs recorded on CPython's asyncio
// through aio's public API. README.md describes the format, and how to record more.
package oracle
