module github.com/aio-go/aio/cmd/aiovet

go 1.26.0

require (
	github.com/aio-go/aio v0.0.0-20270104171806-6832878a7cd4
	golang.org/x/tools v0.53.0
)

require (
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)
