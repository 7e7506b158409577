//go:build !unix

package aioexec

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

// A group is only the command itself here.
type group struct{ leader *os.Process }

func (g *group) probe()      {}
func (g *group) alive() bool { return false }
func (g *group) terminate()  { g.kill() }
func (g *group) kill()       { _ = g.leader.Kill() }
