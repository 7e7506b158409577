package aiosim

import (
	"fmt"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"

	"github.com/aio-go/aio/internal/harness"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/stack"
)

const ownLoops = "each host has a loop of its own, so use the co that its main is given; " +
	"hosts may share only plain data, and no Co, task, future, queue, lock or connection"

var (
	// misuse matches the panics with which aio's packages refuse a call.
	misuse = regexp.MustCompile(`^aio[a-z]*: `)

	// frame matches the function and the place of a call in a printed stack.
	frame = regexp.MustCompile(`(?m)^(\S.*)\n\t(.*:\d+)`)

	// inBubble matches the state and the bubble of a goroutine, at the head of its stack.
	inBubble = regexp.MustCompile(`^goroutine \d+ \[(.*), synctest bubble (\d+)`)

	// notTheUsers matches the functions of the runtime, of the packages that wait, and of aio's packages.
	notTheUsers = regexp.MustCompile(`^(panic\(|runtime[./]|(iter|time|sync|testing|(internal|testing)/synctest)\.|created by |` + regexp.QuoteMeta(stack.Module) + `(/aio[a-z]+|/internal/[a-z/]+)?\.)`)
)

// describeEnding says why the main of h has failed.
func describeEnding(h *Host, err error) string {
	text := failure.Printable(err).Error()
	if p, panicked := err.(*aio.PanicError); panicked { //nolint:errorlint // Run raises it bare
		if message, _ := p.Value.(string); misuse.MatchString(message) {
			return describeMisuse(message, string(p.Stack))
		}
		return text
	}
	if h.name == scenarioName {
		return "the scenario returned an error: " + text
	}
	return fmt.Sprintf("the main of host %q returned an error: %s", h.name, text)
}

// describeMisuse gives the place of the refused call, and not the whole stack.
func describeMisuse(message, trace string) string {
	// Do is the cure on a plain goroutine, but not in a task or a callback of another host.
	onLoop := strings.Contains(trace, "\niter.Pull") || strings.Contains(trace, "aiosim.(*life).step(")
	if call, _, off := strings.Cut(message, " on a goroutine that is not the loop's"); off && onLoop {
		message = call + " with something of another host's\n" + ownLoops
	} else if strings.Contains(message, "another loop") {
		message += "\n" + ownLoops
	}
	if place := usersPlace(trace); place != "" {
		return message + "\nat " + place
	}
	return message + "\n\n" + trace
}

// usersPlace returns the innermost file and line of a printed stack that is the user's, or "".
func usersPlace(trace string) string {
	for _, call := range frame.FindAllStringSubmatch(trace, -1) {
		if !notTheUsers.MatchString(call[1]) {
			return call[2]
		}
	}
	return ""
}

// blockedAt lists where the goroutines of the newest bubble are blocked, apart from suspended tasks.
func blockedAt() string {
	var dump strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // a Builder cannot fail
	newest, places := 0, map[int][]string{}
	for trace := range strings.SplitSeq(dump.String(), "\n\n") {
		m := inBubble.FindStringSubmatch(trace)
		if m == nil || strings.HasPrefix(m[1], "coroutine") {
			continue
		}
		if place := usersPlace(trace); place != "" {
			bubble, _ := strconv.Atoi(m[2])
			newest, places[bubble] = max(newest, bubble), append(places[bubble], "\nat "+place)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(places[newest])))
	return strings.Join(all[:min(len(all), harness.MaxListed)], "")
}
