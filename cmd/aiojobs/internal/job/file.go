package job

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is half of what Linux allows one argument.
const maxLine = 64 << 10

var errTooLong = errors.New("the line is longer than 64 KiB; put the command in a script")

// Read returns the commands of a jobs file, or else the first fault in it.
func Read(r io.Reader) ([]string, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine+len("\r\n"))
	var commands []string
	n := 1
	for ; lines.Scan(); n++ {
		// Joining files leaves their byte-order marks at the start of a line.
		command := strings.TrimPrefix(lines.Text(), "\ufeff")
		command = strings.Trim(command, " \t\r")
		if err := check(command); err != nil {
			return nil, fmt.Errorf("line %d: %w", n, err)
		}
		if strings.TrimSpace(command) != "" && command[0] != '#' {
			commands = append(commands, command)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d: %w", n, errTooLong)
	}
	return commands, lines.Err()
}

func check(line string) error {
	backslashes := len(line) - len(strings.TrimRight(line, `\`))
	switch {
	case len(line) > maxLine:
		return errTooLong
	case strings.Contains(line, "\x00"):
		return errors.New("a NUL byte; save the file as UTF-8 text")
	case strings.Contains(line, "\r"):
		return errors.New("a carriage return inside the line; end lines with LF or CRLF")
	case backslashes%2 == 1 && line[0] != '#':
		return errors.New("a backslash at the end; a job cannot go on to the next line, so join the two")
	}
	return nil
}
