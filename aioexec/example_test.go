//go:build unix

package aioexec_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os/exec"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
)

func ExampleRun() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		var out bytes.Buffer
		cmd := exec.Command("sh", "-c", "echo started; sleep 60")
		cmd.Stdout = &out
		err := co.Timeout(time.Second, func() error { return aioexec.Run(co, cmd) })
		fmt.Printf("%v, after %q\n", err, out.String()) // sh and sleep are both gone
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: aio: timed out, after "started\n"
}

func ExampleStream() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		return aioexec.Stream(co, exec.Command("sort"), func(p *aioexec.Process) error {
			if err := p.Write(co, []byte("pear\napple\n")); err != nil {
				return err
			}
			p.CloseInput()
			for {
				line, err := p.ReadLine(co)
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				fmt.Println(line)
			}
		})
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// apple
	// pear
}

func ExampleProcess_Stderr() {
	err := aio.Run(context.Background(), func(co *aio.Co) error {
		cmd := exec.Command("sh", "-c", "echo listening >&2; exec sleep 60")
		cmd.Stderr = aioexec.Separate
		return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			defer p.Stop()
			line, err := p.Stderr().ReadLine(co)
			fmt.Println(line)
			return err
		})
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: listening
}
