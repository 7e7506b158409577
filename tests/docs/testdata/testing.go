package names

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

var scenario aiotest.Scenario

type broker struct{ waiting, out []int }

func (*broker) work(*aio.Co) error { return nil }

type shop struct{ owed int }

func (*shop) sell(*aio.Co) error { return nil }
