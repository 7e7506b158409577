// Package interop tests aio against libraries that were not written for it:
// database/sql with SQLite and pgx, pgx's own interface, gRPC and OpenTelemetry.
//
// The tests on PostgreSQL run only if AIO_TEST_POSTGRES holds a server's URL. Each makes
// a schema of its own there, and drops it.
package interop
