package outlive

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"net"
	"net/http"
	"os/exec"

	"github.com/aio-go/aio"
)

func get(ctx context.Context) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(req)
}

func response(co *aio.Co, req *http.Request) (*http.Response, error) {
	return aio.Call(co, func(ctx context.Context) (*http.Response, error) {
		return http.DefaultClient.Do(req.WithContext(ctx)) // want `^this http.Response needs the ctx of aio.Call, .* read the body inside the function`
	})
}

func body(co *aio.Co) (*bufio.Reader, error) {
	return aio.Call(co, func(ctx context.Context) (*bufio.Reader, error) {
		resp, err := get(ctx)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode != http.StatusOK {
			resp.Body.Close()
			return nil, errors.New(resp.Status)
		}
		return bufio.NewReader(resp.Body), nil // want `this http.Response needs`
	})
}

func declared(co *aio.Co) (*http.Response, error) {
	return aio.Call(co, get) // want `the http.Response that get returns needs the ctx of aio.Call`
}

func assigned(co *aio.Co, db *sql.DB) (rows *sql.Rows) {
	aio.Call(co, func(ctx context.Context) (_ struct{}, err error) {
		rows, err = db.QueryContext(ctx, "") // want `this sql.Rows needs .* scan the rows inside`
		return struct{}{}, err
	})
	return rows
}

type child struct{ cmd *exec.Cmd }

func others(co *aio.Co, db *sql.DB) {
	aio.Call(co, func(ctx context.Context) (*sql.Tx, error) { return db.BeginTx(ctx, nil) }) // want `this sql.Tx needs`
	aio.CallOrAbandon(co, func(ctx context.Context) (*child, error) {
		cmd := exec.CommandContext(ctx, "make")
		return &child{cmd: cmd}, cmd.Start() // want `this exec.Cmd needs`
	}, nil)
}

// The rest is correct.

func usedInside(co *aio.Co) {
	aio.Call(co, func(ctx context.Context) ([]byte, error) {
		resp, err := get(ctx)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		return io.ReadAll(resp.Body)
	})
	aio.Call(co, func(ctx context.Context) (*http.Response, error) { return buffered(ctx) })
	aio.Call(co, buffered)
	aio.Call(co, func(ctx context.Context) (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, "make")
		return cmd, cmd.Run()
	})
}

func buffered(ctx context.Context) (*http.Response, error) {
	resp, err := get(ctx)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	resp.Body = io.NopCloser(bytes.NewReader(data))
	return resp, err
}

func independent(co *aio.Co, db *sql.DB) {
	aio.Call(co, func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", "") })
	aio.Call(co, func(ctx context.Context) (*sql.Tx, error) { return db.BeginTx(context.WithoutCancel(ctx), nil) })
	aio.Call(co, func(context.Context) (*http.Response, error) { return http.Get("/") })
}

func onlyTheStatus(co *aio.Co) int {
	resp, err := aio.Call(co, get)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func open(ctx context.Context) (io.ReadCloser, error) {
	return io.NopCloser(new(bytes.Buffer)), ctx.Err()
}

func helperIgnoresTheContext(co *aio.Co) (io.ReadCloser, error) {
	return aio.Call(co, func(ctx context.Context) (io.ReadCloser, error) { return open(ctx) })
}
