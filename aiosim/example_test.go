package aiosim_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosim"
)

// store serves "put N" and "get". Its bug is to say "ok" before the value is on disk.
func store(disk *string) func(*aio.Co) error {
	return func(co *aio.Co) error {
		value := *disk
		defer func() { *disk = value }()
		co.Go(func(co *aio.Co) error {
			for ; ; *disk = value {
				co.Sleep(time.Second)
			}
		})
		return serveLines(func(_ *aio.Co, line string) string {
			if put, ok := strings.CutPrefix(line, "put "); ok {
				value = put
				return "ok"
			}
			return value
		})(co)
	}
}

func TestAnAcknowledgedWriteIsKept(t *testing.T) {
	if !inChild() {
		t.Skip("it fails on purpose, for the example")
	}
	aiosim.Run(t, 1000, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		disk := "0"
		sim.Chaos(sim.Host("db", store(&disk)))
		co.Sleep(5 * time.Second)
		for n := 1; n <= 20; n++ {
			value := fmt.Sprint(n)
			if _, err := ask(co, "db", "put "+value); err != nil {
				continue
			}
			co.Sleep(300 * time.Millisecond)
			if got, err := ask(co, "db", "get"); err == nil && got != value {
				return fmt.Errorf("put %s, but got %s", value, got)
			}
		}
		return nil
	})
}

// Run finds the bug of a store that answers before it has written to disk, and leaves out
// every fault but the one that shows it.
func ExampleRun() {
	dir, _ := os.MkdirTemp("", "timeline")
	defer os.RemoveAll(dir)
	goTest := exec.Command(os.Args[0], "-test.run=^TestAnAcknowledgedWriteIsKept$")
	goTest.Env = childEnviron(dir)
	output, _ := goTest.Output()
	for line := range strings.Lines(regexp.MustCompile(`(?s)seed \d+ failed.*\n +timeline`).FindString(string(output))) {
		if line = strings.TrimSpace(line); line != "timeline" {
			fmt.Println(line)
		}
	}
	// Output:
	// seed 4 failed:
	// 8.078s scenario: the scenario returned an error: put 9, but got 6
	// shrunk from 7 faults of Chaos to 1:
	// 7.967s crash db for 25ms
}
