package names

import (
	"crypto/tls"
	"github.com/aio-go/aio/aionet"
	"net/http"
)

var (
	c                *aionet.Conn
	question, answer []byte
	response         *http.Response
	handle           func([]byte)
	config           *tls.Config
)
