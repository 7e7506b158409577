module github.com/aio-go/aio/bench

go 1.26.0

require (
	github.com/aio-go/aio v0.0.0-00010101000000-000000000000
	github.com/tidwall/redcon v1.6.4
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.50.0
)

require (
	github.com/tidwall/btree v1.1.0 // indirect
	github.com/tidwall/match v1.1.1 // indirect
)

replace github.com/aio-go/aio => ../
