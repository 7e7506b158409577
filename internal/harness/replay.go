package harness

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
)

// Explain is to be deferred. It adds what story returns to the output of a test that has
// failed, with the command that runs only that test.
func Explain(t *testing.T, story func() string) {
	p := recover() // synctest's, for a goroutine that is left blocked
	if p != nil || t.Failed() {
		Say(t, "%s\nreplay: %s", story(), ReplayCommand(t))
	}
	if p != nil {
		panic(p)
	}
}

// Replayed reports whether go test -run names the subtest t itself, as [ReplayCommand] does.
func Replayed(t *testing.T) bool {
	last := func(path string) string { return path[strings.LastIndex(path, "/")+1:] }
	return strings.Trim(last(flag.Lookup("test.run").Value.String()), "^$") == regexp.QuoteMeta(last(t.Name()))
}

// ReplayCommand returns the command that runs only t.
func ReplayCommand(t *testing.T) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	command := "go test -run '" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
	if n, err := raisedSeeds(); n > 0 && err == nil && strings.Contains(t.Name(), "/"+seedPrefix) {
		return seedsVariable + "=" + os.Getenv(seedsVariable) + " " + command
	}
	return command
}
