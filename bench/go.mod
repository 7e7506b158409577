module github.com/aio-go/aio/bench

go 1.26.0

require (
	github.com/aio-go/aio v0.0.0-00010101000000-000000000000
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.50.0
)

replace github.com/aio-go/aio => ../
