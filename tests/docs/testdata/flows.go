package names

import (
	"github.com/aio-go/aio"
)

type (
	Page   interface{ Has(string) bool }
	Row    struct{}
	Cursor interface {
		Next(*aio.Co) bool
		Page() Page
		Err() error
		Close(*aio.Co) error
	}
)

var (
	open   func(*aio.Co, string) (Cursor, error)
	answer string
	parse  func(*aio.Co, Page) (Row, error)
	insert func(*aio.Co, []Row) error
)
