package names

import (
	"github.com/aio-go/aio"
)

type broker struct{ waiting, out []int }

func (*broker) work(*aio.Co) error { return nil }

type shop struct{ owed int }

func (*shop) sell(*aio.Co) error { return nil }
