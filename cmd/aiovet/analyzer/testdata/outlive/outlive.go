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
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/aiosync"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

func get(ctx context.Context) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(req)
}

func fetch(co *aio.Co) (*http.Response, error) { return aio.Call(co, get) }

func fetchItem(co *aio.Co, _ string) (*http.Response, error) { return library.Get(co) }

func use(...any) {}

func outOfATimeout(co *aio.Co, req *http.Request, db *sql.DB) {
	var resp *http.Response
	var rows *sql.Rows
	var tx *sql.Tx
	_ = co.Timeout(time.Second, func() (err error) {
		resp, err = aio.Call(co, func(ctx context.Context) (*http.Response, error) { // want `^this http.Response needs the ctx of its Call, which ends with the scope of co.Timeout; read the body in there$`
			return http.DefaultClient.Do(req.WithContext(ctx))
		})
		return co.Call(func(ctx context.Context) (err error) {
			rows, err = db.QueryContext(ctx, "") // want `this sql.Rows needs .* scan the rows`
			tx, err = db.BeginTx(ctx, nil)       // want `this sql.Tx needs`
			return err
		})
	})
	use(resp.Body, rows, tx)
}

func outOfOtherScopes(co *aio.Co) (resp *http.Response, all []*http.Response) {
	_ = co.Group(func(g *aio.Group) (err error) {
		resp, err = fetch(co) // want `scope of co.Group`
		g.Go(func(co *aio.Co) error {
			one, err := library.Get(co)
			all = append(all, one) // want `task of g.Go`
			all[0] = one           // want `task of g.Go`
			return err
		})
		return err
	})
	_ = co.Cleanup(time.Second, func() (err error) { resp, err = fetch(co); return err }) // want `scope of co.Cleanup`
	_ = co.Finally(func() error { return nil }, time.Second, func(error) (err error) {
		resp, err = fetch(co) // want `scope of co.Finally`
		return err
	})
	_ = co.Defers(time.Second, func(d *aio.Defers) error {
		d.Add(func(co *aio.Co, _ error) (err error) { resp, err = fetch(co); return err }) // want `scope of d.Add`
		return nil
	})
	_ = co.TimeoutAt(time.Now(), func(*aio.Deadline) error {
		return co.Recover(func() (err error) { resp, err = fetch(co); return err }) // want `scope of co.TimeoutAt`
	})
	return resp, all
}

type child struct{ cmd *exec.Cmd }

func outOfTasks(co *aio.Co, q *aiosync.Queue[*http.Response]) {
	use(aio.Map(co, 4, []string{"/"}, fetchItem)) // want `^the http.Response that fetchItem returns needs .* task of aio.Map`
	use(aio.Gather(co, fetch, library.Get))       // want `that fetch returns` `that library.Get returns`
	use(aio.First(co, nil, func(co *aio.Co) (*bufio.Reader, error) {
		resp, err := fetch(co)
		if resp.StatusCode != http.StatusOK {
			resp.Body.Close()
			return nil, errors.New(resp.Status)
		}
		return bufio.NewReader(resp.Body), err // want `task of aio.First`
	}))
	task := aio.Spawn(co, func(co *aio.Co) (*child, error) {
		return aio.CallOrAbandon(co, func(ctx context.Context) (*child, error) { // want `this exec.Cmd needs .* task of aio.Spawn`
			cmd := exec.CommandContext(ctx, "make")
			return &child{cmd: cmd}, cmd.Start()
		}, nil)
	})
	use(task.Await(co))
	co.Go(func(co *aio.Co) error {
		resp, _ := fetch(co)
		return q.Put(co, resp) // want `task of co.Go`
	})
}

func outOfDo(ctx context.Context, l *aio.Loop) (body io.ReadCloser) {
	use(aio.Do(ctx, l, fetch)) // want `task of aio.Do`
	_ = l.Do(ctx, func(co *aio.Co) error {
		resp, err := fetch(co)
		body = resp.Body // want `task of l.Do`
		return err
	})
	return body
}

func timed[T any](co *aio.Co, fn func() (T, error)) (v T, err error) {
	err = co.Timeout(time.Second, func() (err error) { v, err = fn(); return err })
	return v, err
}

func throughHelpers(co *aio.Co) {
	use(timed(co, func() (*http.Response, error) { return fetch(co) }))                                // want `scope of timed`
	use(library.CallWithin(co, get))                                                                   // want `that get returns .* scope of library.CallWithin`
	use(library.CallWithin(co, func(ctx context.Context) (*http.Response, error) { return get(ctx) })) // want `this http.Response`
	use(library.CallWithin(co, library.OpenStream))                                                    // want `the http.Response that library.OpenStream returns`
}

type download struct{ body io.ReadCloser }

func (d *download) open(co *aio.Co) error {
	resp, err := fetch(co)
	d.body = resp.Body
	return err
}

func (d *download) inFields(co *aio.Co) {
	_ = co.Timeout(time.Second, func() error { return d.open(co) }) // want `scope of co.Timeout`
	_ = co.Timeout(time.Second, func() error {
		resp, err := fetch(co)
		d.body = resp.Body // want `scope of co.Timeout`
		return err
	})
}

func wrapped(co *aio.Co) {
	use(aio.Gather(co, func(co *aio.Co) (download, error) {
		var d download
		resp, err := fetch(co)
		d.body = resp.Body
		return d, err // want `task of aio.Gather`
	}))
	use(aio.Gather(co, func(co *aio.Co) (*aioio.Reader, error) {
		resp, err := fetch(co)
		return aioio.NewReader(resp.Body), err // want `task of aio.Gather`
	}))
}

// The rest is correct.

func inLaterCalls(co *aio.Co, db *sql.DB, d *download) error {
	resp, err := fetch(co)
	if err != nil {
		return err
	}
	var tx *sql.Tx
	_ = co.Call(func(ctx context.Context) (err error) { tx, err = db.BeginTx(ctx, nil); return err })
	use(d.open(co))
	var outer io.ReadCloser
	_ = co.Timeout(time.Second, func() error { outer = resp.Body; return nil })
	return co.Call(func(context.Context) error { use(outer); return tx.Commit() })
}

func upgrade(ctx context.Context) (*library.Conn, *http.Response, error) {
	resp, err := get(ctx)
	return new(library.Conn), resp, err
}

func onlyTheConnectionLeaves(co *aio.Co) (*library.Conn, error) {
	return library.CallWithin(co, func(ctx context.Context) (*library.Conn, error) {
		conn, _, err := upgrade(ctx)
		return conn, err
	})
}

func scopesWithoutACtx(co *aio.Co) (resp *http.Response) {
	again := func() (err error) { resp, err = fetch(co); return err }
	_ = co.Finally(again, time.Second, func(error) error { return nil })
	_ = co.Catch(again, func(error) error { return again() })
	_ = co.Intercept(again)
	_ = co.Defers(time.Second, func(*aio.Defers) error { return again() })
	library.Retry(again)
	return resp
}

func sharedInsideTheScope(co *aio.Co) (status int) {
	var resp, other *http.Response
	_ = co.Group(func(g *aio.Group) (err error) {
		resp, err = fetch(co)
		other, err = fetch(co)
		g.Go(func(*aio.Co) error { use(resp.Body); return nil })
		status = resp.StatusCode
		return err
	})
	use(other.Header, other.Body.Close())
	return status
}

func dataLeaves(co *aio.Co, q *aiosync.Queue[*http.Response]) {
	use(aio.Gather(co, func(co *aio.Co) ([]byte, error) {
		resp, _ := fetch(co)
		return aio.Call(co, func(context.Context) ([]byte, error) { return io.ReadAll(resp.Body) })
	}))
	use(aio.Gather(co, func(co *aio.Co) (http.Header, error) { resp, err := fetch(co); return resp.Header, err }))
	responses, _ := aio.Gather(co, fetch, fetch)
	for _, resp := range responses {
		use(resp.StatusCode, len(responses))
	}
	co.Go(func(co *aio.Co) error {
		resp, _ := fetch(co)
		_ = q.Put(co, resp)
		q.Join(co)
		return nil
	})
}

func usedInside(co *aio.Co) {
	use(library.CallWithin(co, func(ctx context.Context) ([]byte, error) {
		resp, err := get(ctx)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		return io.ReadAll(resp.Body)
	}))
	use(library.CallWithin(co, func(ctx context.Context) (*http.Response, error) { return buffered(ctx) }))
	use(library.CallWithin(co, buffered))
	use(library.CallWithin(co, func(ctx context.Context) (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, "make")
		return cmd, cmd.Run()
	}))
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
	use(library.CallWithin(co, func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", "") }))
	use(library.CallWithin(co, func(ctx context.Context) (*sql.Tx, error) { return db.BeginTx(context.WithoutCancel(ctx), nil) }))
	use(library.CallWithin(co, func(context.Context) (*http.Response, error) { return http.Get("/") }))
}

func onlyTheStatus(co *aio.Co) int {
	resp, err := library.CallWithin(co, get)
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
	return library.CallWithin(co, func(ctx context.Context) (io.ReadCloser, error) { return open(ctx) })
}
