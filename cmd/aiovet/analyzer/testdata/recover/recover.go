package recover

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"runtime"
	"testing"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/cmd/aiovet/analyzer/testdata/library"
)

type bailout struct{}

func blanket(co *aio.Co) (err error) {
	defer func() {
		if r := recover(); r != nil { // want `^recover can swallow the task's cancellation; use Co.Recover`
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	co.Yield()
	return nil
}

func bare(co *aio.Co, handler func(*aio.Co)) {
	defer func() { recover() }() // want `recover can swallow`
	handler(co)
}

func aroundAnUnknownFunction(co *aio.Co, body func()) {
	defer func() { _ = recover() }() // want `recover can swallow`
	body()
}

func inAScope(co *aio.Co, body func() error) error {
	return co.WithValues(co.Values(), func() error {
		defer func() { _ = recover() }() // want `recover can swallow`
		return body()
	})
}

func passesOnlySomethingElse(co *aio.Co) {
	defer func() {
		r := recover() // want `recover can swallow`
		if r == http.ErrAbortHandler {
			panic(r)
		}
	}()
	co.Yield()
}

func keepsEveryError(co *aio.Co) (err error) {
	defer func() {
		switch r := recover().(type) { // want `recover can swallow`
		case nil:
		case runtime.Error:
			panic(r)
		case error:
			err = r
		default:
			panic(r)
		}
	}()
	co.Yield()
	return nil
}

func isFatal(r any) bool {
	_, ok := r.(runtime.Error)
	return ok
}

func asksTheWrongQuestion(co *aio.Co) {
	defer func() {
		if r := recover(); isFatal(r) { // want `recover can swallow`
			panic(r)
		}
	}()
	co.Yield()
}

func named(co *aio.Co) {
	defer library.LogPanic() // want `library.LogPanic calls recover`
	co.Yield()
}

func safely(fn func()) {
	defer func() { log.Print(recover()) }()
	fn()
}

func throughMiddleware(co *aio.Co) {
	safely(func() { co.Yield() })      // want `safely calls recover around a function that suspends`
	library.Try(func() { co.Yield() }) // want `library.Try calls recover around`
	safely(func() { log.Print(co.Name()) })
}

// The rest is correct.

func raisesAgain(co *aio.Co, t *testing.T) (err error) {
	defer func() {
		if r := recover(); r != nil {
			log.Print(r)
			panic(r)
		}
	}()
	defer func() {
		r := recover()
		if r == nil {
			return
		}
		panic(fmt.Errorf("in the worker: %w", r.(error)))
	}()
	defer func() {
		if r := recover(); r != nil {
			if _, ok := r.(bailout); !ok {
				panic(r)
			}
		}
	}()
	defer func() {
		r := recover()
		if e, ok := r.(error); ok && errors.Is(e, aio.ErrCancelled) {
			panic(r)
		}
		log.Print(r)
	}()
	defer func() {
		switch r := recover().(type) {
		case nil, bailout:
		case error:
			if errors.Is(r, context.Canceled) {
				panic(r)
			}
		}
	}()
	defer func() {
		switch r := recover(); r {
		case nil, http.ErrAbortHandler:
		default:
			panic(r)
		}
	}()
	defer func() {
		if r := recover(); r != nil {
			t.Fatal(r)
		}
	}()
	defer func() {
		if r := recover(); isCancellation(r) {
			panic(r)
		}
	}()
	defer func() {
		if r := recover(); r != nil && co.Cancelling() > 0 {
			panic(r)
		}
	}()
	defer func() { unlessBailout(recover()) }()
	co.Yield()
	return nil
}

func isCancellation(r any) bool {
	err, ok := r.(error)
	if !ok {
		return false
	}
	return errors.Is(err, aio.ErrCancelled)
}

func unlessBailout(r any) {
	if r != nil && r != (bailout{}) {
		panic(r)
	}
}

func nothingSuspendsUnderIt(co *aio.Co) {
	co.Yield()
	defer func() { recover() }()
	log.Print(co.Name())
}

func offTheLoop(co *aio.Co, work func()) {
	aio.Call(co, func(context.Context) (int, error) {
		defer func() { recover() }()
		work()
		return 0, nil
	})
}

func aroundTheWholeLoop(ctx context.Context) {
	defer func() { recover() }()
	safely(func() { aio.Run(ctx, func(co *aio.Co) error { co.Yield(); return nil }) })
}

func safeForm(co *aio.Co) error {
	return co.Recover(func() error { co.Yield(); return nil })
}
