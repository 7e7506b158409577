package job_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           "a é\nb # c\n",
		"no last newline": "a é\nb # c",
		"CRLF":            "a é\r\nb # c\r\n",
		"byte-order mark": "\ufeff# first\na é\n\ufeffb # c\n",
		"blank, comments": "\n  # note \\\n\ta é  \n\u00a0\n\nb # c\n\n",
		"UTF-16":          "\xff\xfea\x00 \x00\xe9\x00\r\x00\n\x00b\x00 \x00#\x00 \x00c\x00",
	} {
		if got, err := job.Read(strings.NewReader(text)); err != nil || !slices.Equal(got, []string{"a é", "b # c"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestCommandsKeepTheirBytes(t *testing.T) {
	want := []string{"cat caf\xe9", `echo \\`, strings.Repeat("x", 64<<10)}
	if got, err := job.Read(strings.NewReader(strings.Join(want, "\r\n"))); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		strings.Repeat("x", 64<<10+1): "line 2: the line is longer",
		strings.Repeat("x", 1<<20):    "line 2: the line is longer",
		"a\x00b":                      "line 2: a NUL",
		"# note\rrm x":                "line 2: a carriage return",
		`rm -r \`:                     "line 2: a backslash",
	} {
		if got, err := job.Read(strings.NewReader("ok\n" + line + "\nok\n")); got != nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", line, err, want)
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
