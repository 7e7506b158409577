package names

import (
	"github.com/aio-go/aio"
	"net/http"
)

var (
	admin *http.ServeMux
	serve func(*aio.Co) error
)
