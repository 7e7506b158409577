package aiohttp_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiohttp"
)

type handler = func(*aio.Co, *aiohttp.Writer, *http.Request) error

type protocol struct {
	name       string
	major      int
	encryption bool
}

var (
	http1 = protocol{"HTTP1", 1, false}
	http2 = protocol{"HTTP2", 2, false}
)

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range []protocol{http1, http2, {"HTTP1-TLS", 1, true}, {"HTTP2-TLS", 2, true}} {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

// eachPlainProtocol is for virtual time, on which a certificate may not be valid.
func eachPlainProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range []protocol{http1, http2} {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

func (p protocol) only() *http.Protocols {
	only := new(http.Protocols)
	only.SetHTTP1(p.major == 1)
	only.SetHTTP2(p.major == 2 && p.encryption)
	only.SetUnencryptedHTTP2(p.major == 2 && !p.encryption)
	return only
}

var tlsConfigs = sync.OnceValues(func() (server, client *tls.Config) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	return &tls.Config{Certificates: s.TLS.Certificates, NextProtos: []string{"h2", "http/1.1"}},
		&tls.Config{RootCAs: s.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
})

// A journal is a log that a test can read.
type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

func (j *journal) option() aio.Option { return aio.WithLogger(slog.New(slog.NewTextHandler(j, nil))) }

// A site is a server on a real socket, with its handlers on the loop that runs Serve.
type site struct {
	t         *testing.T
	addr, url string
	transport *http.Transport
	client    *http.Client
	log       journal // of the loop and of net/http
	stop      func()  // a clean stop
}

func start(t *testing.T, p protocol, fn handler, middleware ...func(http.Handler) http.Handler) *site {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &site{t: t, addr: l.Addr().String(), url: "http://" + l.Addr().String(), transport: &http.Transport{Protocols: p.only()}}
	s.client = &http.Client{Transport: s.transport}
	if p.encryption {
		server, client := tlsConfigs()
		l, s.transport.TLSClientConfig, s.url = tls.NewListener(l, server), client.Clone(), "https://"+s.addr
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- aio.Run(ctx, func(co *aio.Co) error {
			h := aiohttp.Handler(co.Loop(), fn)
			for _, wrap := range middleware {
				h = wrap(h)
			}
			return aiohttp.Serve(co, &http.Server{Handler: h, Protocols: p.only(), ErrorLog: log.New(&s.log, "", 0)}, l)
		}, s.log.option(), aio.WithDebug())
	}()
	s.stop = sync.OnceFunc(func() {
		cancel()
		s.transport.CloseIdleConnections()
		if err := <-ended; err != aio.ErrCancelled && err.Error() != "aio: cancelled: context canceled" { //nolint:errorlint // nothing may be joined to it
			t.Errorf("the stop was not clean: %v", err)
		}
	})
	t.Cleanup(s.stop)
	return s
}

// logged stops the site, and checks that its log has want, or is empty if want is.
func (s *site) logged(want string) {
	s.t.Helper()
	s.stop()
	// HTTP/2 logs a panic after its handler has returned.
	for patience := time.Now().Add(10 * time.Second); !strings.Contains(s.log.String(), want) && time.Now().Before(patience); {
		runtime.Gosched()
	}
	if got := s.log.String(); !strings.Contains(got, want) || want == "" && got != "" {
		s.t.Errorf("log = %q, want %q", got, want)
	}
}

// An answer is a response that has been read as far as it goes.
type answer struct {
	status          int
	header, trailer http.Header
	body            string
	err             error
}

func ask(client *http.Client, r *http.Request) answer {
	response, err := client.Do(r)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, response.Trailer, string(body), err}
}

func request(ctx context.Context, url string, body io.Reader) *http.Request {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	r, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		panic(err)
	}
	return r
}

func (s *site) get(path string) answer { return ask(s.client, request(s.t.Context(), s.url+path, nil)) }

// open returns the body of a response, unread.
func (s *site) open(path string) io.ReadCloser {
	s.t.Helper()
	response, err := s.client.Get(s.url + path)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

func (a answer) is(t *testing.T, status int, body string) {
	t.Helper()
	if a.err != nil || a.status != status || a.body != body {
		t.Errorf("got %d %.80q, %v; want %d %.80q", a.status, a.body, a.err, status, body)
	}
}

func (a answer) isAborted(t *testing.T) {
	t.Helper()
	if a.err == nil {
		t.Errorf("the response looks complete: %d %.80q", a.status, a.body)
	}
}

func say(co *aio.Co, w *aiohttp.Writer, text string) error {
	if _, err := w.Write(co, []byte(text)); err != nil {
		return err
	}
	return w.Flush(co)
}

// writeUntilStalled returns the error of the first write that fails or takes too long.
func writeUntilStalled(co *aio.Co, w *aiohttp.Writer) error {
	if err := w.Flush(co); err != nil {
		return err
	}
	chunk := strings.Repeat("x", 64<<10)
	patience := 100 * time.Millisecond
	if runtime.GOOS == "windows" {
		patience = time.Second // under Wine, a shorter wait does not leave the connection stuck
	}
	for {
		if err := co.Timeout(patience, func() error { return say(co, w, chunk) }); err != nil {
			return err
		}
	}
}

// hiding is middleware that leaves only Flush.
func hiding(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(struct {
			http.ResponseWriter
			http.Flusher
		}{w, w.(http.Flusher)}, r)
	})
}

// A wire is a listener in memory, for virtual time. Its connections have no buffer.
type wire struct {
	conns  chan net.Conn
	closed chan struct{}
}

func newWire() *wire { return &wire{make(chan net.Conn), make(chan struct{})} }

func (*wire) Addr() net.Addr { return &net.UnixAddr{Name: "wire"} }

func (w *wire) Close() error {
	select {
	case <-w.closed:
	default:
		close(w.closed)
	}
	return nil
}

func (w *wire) Accept() (net.Conn, error) {
	select {
	case conn := <-w.conns:
		return conn, nil
	case <-w.closed:
		return nil, net.ErrClosed
	}
}

func (w *wire) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case w.conns <- far:
		return near, nil
	case <-w.closed:
		return nil, net.ErrClosed
	}
}

func (w *wire) client(p protocol) *http.Client {
	return &http.Client{Transport: &http.Transport{Protocols: p.only(), DialContext: w.dial}}
}

// get makes a request in the background.
func (w *wire) get(p protocol, path string) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- ask(w.client(p), request(context.Background(), "http://wire"+path, nil)) }()
	return answered
}

func serverOf(co *aio.Co, p protocol, fn handler) *http.Server {
	return &http.Server{Handler: aiohttp.Handler(co.Loop(), fn), Protocols: p.only()}
}
