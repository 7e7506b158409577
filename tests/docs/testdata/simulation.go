package names

import (
	"strings"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosim"
)

var scenario aiosim.Scenario

func serveLines(func(*aio.Co, string) string) func(*aio.Co) error { return nil }

func ask(co *aio.Co, host, line string) (string, error) { return "", nil }
