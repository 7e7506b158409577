package main

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiotest"
)

func TestTheLoadOutlivesTheCallerWhoGivesUp(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		var got []string
		err := demo(co, func(format string, args ...any) { got = append(got, fmt.Sprintf(format, args...)) })
		want := []string{
			"loading user 7",
			`with 50ms to spare: "", aio: timed out`,
			`with 1s to spare: "user-7", <nil>`,
			`with 2s to spare: "user-7", <nil>`,
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		return err
	})
}

func TestEachKeyIsLoadedOnceWheneverTheFirstCallerIsCancelled(t *testing.T) {
	aiotest.Sweep(t, func(t *testing.T, co *aio.Co) error {
		loads := 0
		squares := newCache(func(co *aio.Co, n int) (int, error) {
			loads++
			co.Sleep(time.Second)
			return n * n, nil
		})
		aiotest.Target(co, func(co *aio.Co) error {
			_, err := squares.get(co, 2)
			return err
		})
		got, err := aio.Map(co, 3, []int{2, 3, 2, 3, 2}, squares.get)
		if !slices.Equal(got, []int{4, 9, 4, 9, 4}) || loads != 2 {
			t.Errorf("got %v from %d loads, want the squares from 2", got, loads)
		}
		return err
	})
}

func TestAFailureIsSharedButNotKept(t *testing.T) {
	aiotest.Run(t, func(t *testing.T, co *aio.Co) error {
		errDown, loads := errors.New("down"), 0
		c := newCache(func(co *aio.Co, _ string) (int, error) {
			co.Sleep(time.Second)
			if loads++; loads == 1 {
				return 0, errDown
			}
			return loads, nil
		})
		_, err := aio.Map(co, 0, []string{"key", "key"}, func(co *aio.Co, key string) (int, error) {
			if _, err := c.get(co, key); !errors.Is(err, errDown) {
				t.Errorf("first error = %v, want %v", err, errDown)
			}
			return c.get(co, key)
		})
		if loads != 2 {
			t.Errorf("loads = %d, want 2", loads)
		}
		return err
	})
}
