package job

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a file. Those on lines and bytes end an endless input that has no jobs.
const (
	maxLine  = 64 << 10 // half of what Linux allows one argument
	maxJobs  = 1_000_000
	maxLines = 10_000_000
	maxBytes = 256 << 20
)

var errTooLong = errors.New("the line is longer than 64 KiB; put the command in a script")

// Read returns the commands of a jobs file, or else the first fault in it. It shows
// them to vet only once it has them all, so that too large a file is refused quickly.
func Read(r io.Reader, vet func(command string) error) ([]string, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine+len("\r\n"))
	var commands []string
	var numbers []int
	n, size := 1, 0
	for ; lines.Scan(); n++ {
		// Joining files leaves their byte-order marks at the start of a line.
		command := strings.TrimPrefix(lines.Text(), "\ufeff")
		command = strings.Trim(command, " \t\r")
		if strings.TrimSpace(command) != "" && command[0] != '#' {
			commands, numbers = append(commands, command), append(numbers, n)
		}
		size += len(lines.Bytes()) + 1
		if err := cmp.Or(check(command), checkSize(len(commands), n, size)); err != nil {
			return nil, fmt.Errorf("line %d: %w", n, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d: %w", n, errTooLong)
	} else if lines.Err() != nil {
		return nil, lines.Err()
	}
	for i, command := range commands {
		if err := vet(command); err != nil {
			return nil, fmt.Errorf("line %d: %w", numbers[i], err)
		}
	}
	return commands, nil
}

func checkSize(jobs, lines, size int) error {
	switch {
	case jobs > maxJobs:
		return errors.New("past the limit of 1,000,000 jobs; split the input")
	case lines > maxLines:
		return errors.New("past the limit of 10,000,000 lines; split the input")
	case size > maxBytes:
		return errors.New("past the limit of 256 MiB; split the input")
	}
	return nil
}

func check(line string) error {
	switch {
	case len(line) > maxLine:
		return errTooLong
	case strings.Contains(line, "\x00"):
		return errors.New("a NUL byte; save the file as UTF-8 text")
	case strings.Contains(line, "\r"):
		return errors.New("a carriage return inside the line; end lines with LF or CRLF")
	case strings.HasPrefix(line, "#!") && strings.HasPrefix(strings.TrimSpace(line[2:]), "/"):
		return errors.New("a shebang, so this is a script; in a jobs file each line runs by itself, in a shell of its own. To run a script, name it on a line")
	}
	return nil
}
