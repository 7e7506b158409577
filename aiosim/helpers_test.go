package aiosim_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
)

const (
	childEnv = "AIOSIM_CHILD"
	verbose  = childEnv + "=verbose" // gives a child -v
)

func inChild() bool { return os.Getenv(childEnv) != "" }

func childEnviron(tempDir string) []string {
	return append(os.Environ(), childEnv+"=1", "GORACE=atexit_sleep_ms=0", "AIO_SEEDS=", "TMPDIR="+tempDir, "TMP="+tempDir)
}

// child runs the tests that match pattern in a process of their own.
func child(t *testing.T, pattern string, env ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=5m", "-test.run="+pattern, fmt.Sprint("-test.v=", slices.Contains(env, verbose)))
	cmd.Env = append(childEnviron(t.TempDir()), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func only(t *testing.T) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
}

func mustFail(t *testing.T, pattern string, env ...string) string {
	t.Helper()
	output, err := child(t, pattern, env...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Fatalf("the test should have failed, but got %v:\n%s", err, output)
	}
	return output
}

// failing runs test, which must fail, in a process of its own, and returns the output. In that
// process it runs test, and does not return.
func failing(t *testing.T, test func(), env ...string) string {
	t.Helper()
	if inChild() {
		test()
		t.SkipNow()
	}
	return mustFail(t, only(t), env...)
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantError(t testing.TB, what string, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("%s: got %v, want %v", what, err, target)
	}
}

func serve(handler func(*aio.Co, *aionet.Conn) error) func(*aio.Co) error {
	return func(co *aio.Co) error {
		l, err := aionet.Listen(co, "tcp", ":7000")
		if err != nil {
			return err
		}
		return aionet.Serve(co, l, handler)
	}
}

// serveLines answers each line with a line.
func serveLines(answer func(co *aio.Co, line string) string) func(*aio.Co) error {
	return serve(func(co *aio.Co, c *aionet.Conn) error {
		for {
			line, err := c.ReadUntil(co, '\n')
			if err == nil {
				_, err = c.Write(co, []byte(answer(co, string(line[:len(line)-1]))+"\n"))
			}
			if err != nil {
				return nil
			}
		}
	})
}

var echo = serveLines(func(_ *aio.Co, line string) string { return line })

func idle(co *aio.Co) error {
	new(aio.WaitQueue).Wait(co, nil)
	return nil
}

func dial(t testing.TB, co *aio.Co, host string) *aionet.Conn {
	t.Helper()
	c, err := aionet.Dial(co, "tcp", host+":7000")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// exchange sends a line, and gives the answer a second to come.
func exchange(co *aio.Co, c *aionet.Conn, line string) (answer string, err error) {
	if _, err := c.Write(co, []byte(line+"\n")); err != nil {
		return "", err
	}
	return readLine(co, c)
}

func readLine(co *aio.Co, c *aionet.Conn) (line string, err error) {
	err = co.Timeout(time.Second, func() error {
		got, err := c.ReadUntil(co, '\n')
		line = strings.TrimSuffix(string(got), "\n")
		return err
	})
	return line, err
}

// ask is exchange on a connection of its own.
func ask(co *aio.Co, host, line string) (answer string, err error) {
	err = co.Timeout(time.Second, func() error {
		c, err := aionet.Dial(co, "tcp", host+":7000")
		if err != nil {
			return err
		}
		defer c.Close()
		answer, err = exchange(co, c, line)
		return err
	})
	return answer, err
}
