module github.com/aio-go/aio/cmd/aiovet

go 1.26.0

require (
	github.com/aio-go/aio v0.0.0-20270104173011-bb4a1d9a766c
	golang.org/x/tools v0.53.0
)

require (
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)
