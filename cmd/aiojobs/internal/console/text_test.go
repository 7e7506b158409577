package console_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
)

func TestTextCannotSteerATerminal(t *testing.T) {
	for _, c := range []struct{ in, line, text string }{
		{"", "", ""},
		{"plain é 日本 'q' \\", "plain é 日本 'q' \\", "plain é 日本 'q' \\\n"},
		{"\x1b[2J\a\u009b\x7f", `\x1b[2J\a\u009b\x7f`, `\x1b[2J\a\u009b\x7f` + "\n"},
		{"a\tb\r\nc\rd\n", `a\tb\r\nc\rd\n`, "a\tb\nc\nd\n"},
		{"caf\xe9 \u202egpj", `caf\xe9 \u202egpj`, `caf\xe9 \u202egpj` + "\n"},
	} {
		if got := console.Line(c.in); got != c.line {
			t.Errorf("Line(%q) = %q", c.in, got)
		}
		var got strings.Builder
		if err := console.CopyText(&got, iotest.OneByteReader(strings.NewReader(c.in))); err != nil || got.String() != c.text {
			t.Errorf("CopyText(%q) = %q, %v", c.in, &got, err)
		}
	}
}
