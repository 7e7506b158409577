package aioflow_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioflow"
)

// run stands for the main function of each example's program.
func run(main func(*aio.Co) error) {
	if err := aio.Run(context.Background(), main); err != nil {
		fmt.Println("error:", err)
	}
}

// words returns a flow of the words of text.
func words(text string) aioflow.Flow[string] {
	return func(co *aio.Co, emit func(*aio.Co, string)) error {
		for word := range strings.FieldsSeq(text) {
			emit(co, word)
		}
		return nil
	}
}

func Example() {
	var pages aioflow.Flow[int] = func(co *aio.Co, emit func(*aio.Co, int)) error {
		return co.Finally(func() error {
			for page := 1; ; page++ {
				emit(co, page)
			}
		}, time.Minute, func(error) error {
			co.Sleep(time.Millisecond)
			fmt.Println("cursor closed")
			return nil
		})
	}
	run(func(co *aio.Co) error {
		for page, err := range pages.All(co) {
			if err != nil {
				return err
			}
			if fmt.Println("page", page); page == 2 {
				break
			}
		}
		fmt.Println("after the loop")
		return nil
	})
	// Output:
	// page 1
	// page 2
	// cursor closed
	// after the loop
}

func ExampleMerge() {
	run(func(co *aio.Co) error {
		return aioflow.Merge(words("a b"), words("1 2")).Each(co, func(word string) error {
			fmt.Println(word)
			return nil
		})
	})
	// Unordered output:
	// a
	// 1
	// b
	// 2
}

func ExampleBatch() {
	run(func(co *aio.Co) error {
		return aioflow.Batch(words("a b c d e"), 2, time.Minute).Each(co, func(batch []string) error {
			fmt.Println(batch)
			return nil
		})
	})
	// Output:
	// [a b]
	// [c d]
	// [e]
}

func ExampleMap() {
	shout := func(co *aio.Co, word string) (string, error) {
		co.Sleep(time.Duration(len(word)) * time.Millisecond)
		return strings.ToUpper(word), nil
	}
	run(func(co *aio.Co) error {
		return aioflow.Map(words("slowest slow ok"), 3, shout).Each(co, func(word string) error {
			fmt.Println(word)
			return nil
		})
	})
	// Output:
	// SLOWEST
	// SLOW
	// OK
}
