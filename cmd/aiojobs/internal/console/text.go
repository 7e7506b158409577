package console

import (
	"bufio"
	"errors"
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

// CopyText copies lines of output so that they cannot steer a terminal. Tabs stay,
// a carriage return ends a line, and the last line is ended.
func CopyText(dst io.Writer, src io.Reader) error {
	in, out := bufio.NewReader(src), bufio.NewWriter(dst)
	last := '\n'
	for {
		next, err := in.Peek(utf8.UTFMax)
		if len(next) == 0 {
			if !errors.Is(err, io.EOF) {
				return err
			}
			break
		}
		r, size := utf8.DecodeRune(next)
		switch {
		case r == '\n' && last == '\r':
		case r == '\n' || r == '\r':
			_ = out.WriteByte('\n')
		case r == '\t' || ' ' <= r && r <= '~':
			_ = out.WriteByte(next[0])
		default:
			_, _ = out.WriteString(visible(r, string(next[:size])))
		}
		last = r
		_, _ = in.Discard(size)
	}
	if last != '\n' && last != '\r' {
		_ = out.WriteByte('\n')
	}
	return out.Flush() // which returns the first error of any write
}

// shorten cuts s down to width characters.
func shorten(s string, width int) string {
	if runes := []rune(s); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return s
}
