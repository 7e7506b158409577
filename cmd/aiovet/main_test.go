package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// userModule is a module that requires this one. Its helper is in another package,
// so the finding about it needs facts to pass from package to package.
var userModule = map[string]string{
	"helper/helper.go": `package helper

import "time"

func Nap() { time.Sleep(time.Second) }
`,
	"stalls/stalls.go": `package stalls

import (
	"github.com/aio-go/aio"

	"app/helper"
)

func Task(*aio.Co) { helper.Nap() }
`,
	"sleeps/sleeps_test.go": `package sleeps

import (
	"time"

	"github.com/aio-go/aio"
)

func task(co *aio.Co, ch chan int) int {
	time.Sleep(time.Second)
	n := <-ch
	ch <- n
	return n
}
`,
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeUserModule(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module app\n\ngo 1.26.0\n")
	write("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", must(filepath.Abs("../.."))))
	for name, text := range userModule {
		write(name, text)
	}
	return dir
}

// run returns what a command prints, and whether it succeeds.
func run(t *testing.T, dir string, args ...string) (output string, ok bool) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOFLAGS=", "GOWORK=")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), err == nil
}

func TestCommand(t *testing.T) {
	aiovet := filepath.Join(t.TempDir(), "aiovet.exe")
	if out, ok := run(t, ".", "go", "build", "-o", aiovet, "."); !ok {
		t.Fatal(out)
	}
	dir := writeUserModule(t)

	for name, command := range map[string][]string{
		"alone":      {aiovet},
		"as vettool": {"go", "vet", "-vettool=" + aiovet},
	} {
		t.Run(name, func(t *testing.T) {
			out, ok := run(t, dir, append(command, "./...")...)
			if ok {
				t.Error("it succeeded in spite of findings")
			}
			for _, want := range []string{
				"stalls.go:9:22: helper.Nap blocks the loop in time.Sleep; run it in aio.Call\n",
				"sleeps_test.go:10:2: time.Sleep blocks the loop; use Co.Sleep\n",
			} {
				if strings.Count(out, want) != 1 {
					t.Errorf("want %q once in:\n%s", want, out)
				}
			}
			if out, ok := run(t, dir, append(command, "./helper")...); !ok || out != "" {
				t.Errorf("on correct code: succeeded = %v, output:\n%s", ok, out)
			}
		})
	}

	t.Run("fixed code compiles and has no finding", func(t *testing.T) {
		if out, ok := run(t, dir, aiovet, "-fix", "./sleeps"); !ok {
			t.Fatal(out)
		}
		if out, ok := run(t, dir, aiovet, "./sleeps"); !ok {
			t.Error(out)
		}
	})
}
