package aiotest

import (
	"regexp"
	"strings"
	"testing"
)

// explain, when deferred, adds what story returns to the output of a test that has
// failed, with the command that runs only that test.
func explain(t *testing.T, story func() string) {
	p := recover() // synctest's, for a goroutine that is left blocked
	if p != nil || t.Failed() {
		say(t, "%s\nreplay: %s", story(), replayCommand(t))
	}
	if p != nil {
		panic(p)
	}
}

func replayCommand(t *testing.T) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	return "go test -run '" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
}
