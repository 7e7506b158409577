package aioio_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioio"
)

// A read that times out takes nothing, so the next one has the whole line.
func ExampleReader() {
	slow, typist := io.Pipe()
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		r := aioio.NewReader(io.MultiReader(strings.NewReader("hello, "), slow))
		fmt.Println(co.Timeout(10*time.Millisecond, func() error {
			_, err := r.ReadUntil(co, '\r', '\n')
			return err
		}))

		go fmt.Fprint(typist, "world\r\n")
		line, err := r.ReadUntil(co, '\r', '\n')
		fmt.Printf("%q\n", line)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// aio: timed out
	// "hello, world\r\n"
}

// An encoder writes to standard output, and the loop runs on even if that is stalled.
func ExampleWriter() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		out := aioio.NewWriter(os.Stdout)
		return json.NewEncoder(out.IO(co)).Encode(map[string]int{"done": 3})
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: {"done":3}
}
