// Aiojobs runs the shell commands in a file from a durable queue, so that a run that
// was stopped or killed can be finished without repeating what was done.
//
//	aiojobs run jobs.txt
//
// The manual is docs/aiojobs.md; see also aiojobs --help.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/aio-go/aio/cmd/aiojobs/internal/console"
)

// An exitStatus is an error that has been explained to the user already.
type exitStatus int

const (
	exitJobsFailed exitStatus = 1
	exitTrouble    exitStatus = 2
)

func stoppedBy(sig syscall.Signal) error { return 128 + exitStatus(sig) }

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	err := newRoot().Execute()
	if err == nil {
		return
	}
	status, explained := errors.AsType[exitStatus](err)
	if !explained {
		status = exitTrouble
		// Workers that meet one fault each report it.
		said := map[string]bool{"": true}
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if line = strings.TrimSpace(line); !said[line] {
				said[line] = true
				fmt.Fprintln(os.Stderr, "aiojobs:", console.Line(line))
			}
		}
	}
	os.Exit(int(status))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "aiojobs",
		Short: "Run shell commands from a durable queue",
		Long: `aiojobs runs the shell commands in a file, one a line, from a durable queue.
Stop it at any time: running it again finishes what is left.

Exit status: 0 if every job succeeded, 1 if some did not, 2 if aiojobs could not
do its work, and 128 plus the signal's number if a signal left jobs unfinished.`,
		Example: `  aiojobs run jobs.txt --workers 8 --timeout 5m
  aiojobs ls --state failed
  aiojobs logs 3f9c
  aiojobs retry && aiojobs work`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	a := newApp(root)
	root.AddCommand(runCommand(a), submitCommand(a), workCommand(a), lsCommand(a), logsCommand(a), cancelCommand(a), retryCommand(a))
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// takes checks that a command is given n arguments.
func takes(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}
