package job_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

func accept(string) error { return nil }

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           "a é\nb # c\n",
		"no last newline": "a é\nb # c",
		"CRLF":            "a é\r\nb # c\r\n",
		"byte-order mark": "\ufeff# first\na é\n\ufeffb # c\n",
		"blank, comments": "\n  # note \\\n\ta é  \n\u00a0\n\nb # c\n\n",
		"UTF-16":          "\xff\xfea\x00 \x00\xe9\x00\r\x00\n\x00b\x00 \x00#\x00 \x00c\x00",
	} {
		if got, err := job.Read(strings.NewReader(text), accept); err != nil || !slices.Equal(got, []string{"a é", "b # c"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestCommandsKeepTheirBytes(t *testing.T) {
	want := []string{"cat caf\xe9", `echo \\`, strings.Repeat("x", 64<<10)}
	if got, err := job.Read(strings.NewReader(strings.Join(want, "\r\n")), accept); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		strings.Repeat("x", 64<<10+1): "line 2: the line is longer",
		strings.Repeat("x", 1<<20):    "line 2: the line is longer",
		"a\x00b":                      "line 2: a NUL",
		"# note\rrm x":                "line 2: a carriage return",
		"#! /usr/bin/env bash":        "line 2: a shebang",
	} {
		if got, err := job.Read(strings.NewReader("ok\n"+line+"\nok\n"), accept); got != nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", line, err, want)
		}
	}
}

func TestTheVetsRefusalNamesItsLine(t *testing.T) {
	_, err := job.Read(strings.NewReader("#!!! note\n\nok\nbad\n"), func(command string) error {
		if command == "bad" {
			return errors.New("no")
		}
		return nil
	})
	if fmt.Sprint(err) != "line 4: no" {
		t.Errorf("got %v", err)
	}
}

type repeater struct {
	text string
	at   int
}

func (r *repeater) Read(b []byte) (int, error) {
	n := copy(b, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func endless(line string) io.Reader { return &repeater{text: strings.Repeat(line, 1000)} }

func TestAMillionJobsAreTakenAndEndlessInputIsNot(t *testing.T) {
	if got, err := job.Read(io.LimitReader(endless("x\n"), 2_000_000), accept); len(got) != 1_000_000 {
		t.Errorf("got %d jobs, %v", len(got), err)
	}
	for line, want := range map[string]string{
		"x\n":                                 "line 1000001: past the limit of 1,000,000 jobs",
		"\n":                                  "line 10000001: past the limit of 10,000,000 lines",
		"#" + strings.Repeat("x", 510) + "\n": "line 524289: past the limit of 256 MiB",
	} {
		_, err := job.Read(endless(line), func(string) error { return errors.New("vetted too soon") })
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Stores hold IDs, so changing how they are made would repeat every finished job.
func TestIDsNeverChange(t *testing.T) {
	jobs := job.List("jobs.txt", []string{"true", "other", "true"})
	if jobs[0].ID != "e279b30e8c477e66eda15ca5117aae20" || jobs[2].ID != "13429dd41d2887ecef09b7f0fc22c645" {
		t.Errorf("got %s and %s", jobs[0].ID, jobs[2].ID)
	}
}
