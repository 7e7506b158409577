package names

import (
	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
	"github.com/coder/websocket"
	"net"
	"net/http"
)

var (
	listener          net.Listener
	server            *http.Server
	mux               *http.ServeMux
	client            *http.Client
	r, request        *http.Request
	w                 *aiohttp.Writer
	event, text, page []byte
	chat              func(*aio.Co, *websocket.Conn) error
)
