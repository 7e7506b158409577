package console

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line that cannot steer a terminal.
func Line(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		b.WriteString(visible(r, s[:size]))
		s = s[size:]
	}
	return b.String()
}

// visible returns a character, whose bytes are raw, as itself or as a Go escape.
func visible(r rune, raw string) string {
	switch {
	case r == utf8.RuneError && len(raw) == 1:
		return fmt.Sprintf(`\x%02x`, raw[0])
	case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
		return strings.Trim(strconv.QuoteRuneToASCII(r), "'")
	}
	return raw
}

// CopyText copies lines of output as a [Text] writes them.
func CopyText(dst io.Writer, src io.Reader) error {
	text := NewText(dst)
	if _, err := io.Copy(text, src); err != nil {
		return err
	}
	return text.Close()
}

// A Text writes lines of output so that they cannot steer a terminal. Tabs stay, and a
// carriage return ends a line.
type Text struct {
	out     *bufio.Writer
	last    rune
	partial []byte // the start of a character
}

// NewText returns a Text that writes to dst.
func NewText(dst io.Writer) *Text { return &Text{out: bufio.NewWriter(dst), last: '\n'} }

func (t *Text) Write(b []byte) (int, error) {
	for t.partial = append(t.partial, b...); utf8.FullRune(t.partial); {
		t.partial = t.writeRune(t.partial)
	}
	return len(b), t.out.Flush() // which returns the first error of any write
}

func (t *Text) writeRune(b []byte) (rest []byte) {
	r, size := utf8.DecodeRune(b)
	switch {
	case r == '\n' && t.last == '\r':
	case r == '\n' || r == '\r':
		_ = t.out.WriteByte('\n')
	case r == '\t' || ' ' <= r && r <= '~':
		_ = t.out.WriteByte(b[0])
	default:
		_, _ = t.out.WriteString(visible(r, string(b[:size])))
	}
	t.last = r
	return b[size:]
}

// Close ends the last line.
func (t *Text) Close() error {
	for len(t.partial) > 0 {
		t.partial = t.writeRune(t.partial)
	}
	if t.last != '\n' && t.last != '\r' {
		t.writeRune([]byte{'\n'})
	}
	return t.out.Flush()
}

// Shorten cuts s down to width characters.
func Shorten(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return s
}
