//go:build !unix && !windows

package aioexec

import (
	"os"
	"os/exec"
)

// A group is only the command itself here.
type group struct{ leader *os.Process }

func (g *group) start(cmd *exec.Cmd) error {
	err := cmd.Start()
	g.leader = cmd.Process
	return err
}

func (g *group) holdAtExit() bool    { return false }
func (g *group) mustBeWatched() bool { return false }
func (g *group) alive(bool) bool     { return false }
func (g *group) terminate()          { g.kill() }
func (g *group) kill()               { _ = g.leader.Kill() }
func (g *group) release()            {}

func diedOfStop(*os.ProcessState) bool { return true }
