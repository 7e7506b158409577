package main

import (
	"embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

//go:embed peers/peer.py peers/tokio/Cargo.toml peers/tokio/src
var sources embed.FS

// A peer is a command that measures one workload in a process of its own. Peers
// with the same column count at the best of them.
type peer struct {
	column  string
	command []string
	env     []string
	slow    bool // it is given fewer operations
}

func goPeers() []peer {
	self, err := os.Executable()
	if err != nil {
		log.Fatal("bench: ", err)
	}
	return []peer{
		{column: "aio", command: []string{self, "-side", "aio"}},
		{column: "goroutines", command: []string{self, "-side", "goroutines"}},
		{column: "goroutines", command: []string{self, "-side", "goroutines"}, env: []string{"GOMAXPROCS=1"}},
	}
}

// foreignPeers unpacks the other peers into dir, and returns those that work here.
func foreignPeers(dir string) (peers []peer) {
	if err := os.CopyFS(dir, sources); err != nil {
		log.Fatal("bench: ", err)
	}
	works := func(what string, command ...string) bool {
		out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
		if err != nil {
			lines := strings.Split(strings.TrimSpace(string(out)), "\n")
			log.Printf("skipping %s: %v %s", what, err, lines[len(lines)-1])
		}
		return err == nil
	}
	for _, loop := range []string{"asyncio", "uvloop"} {
		command := []string{*python, filepath.Join(dir, "peers", "peer.py"), loop}
		if *python != "" && works(loop, append(command, "spawn", "100")...) {
			peers = append(peers, peer{column: loop, command: command, slow: true})
		}
	}
	if crate := filepath.Join(dir, "peers", "tokio"); *tokio {
		build := []string{"cargo", "build", "--quiet", "--release", "--offline",
			"--manifest-path", filepath.Join(crate, "Cargo.toml"), "--target-dir", crate}
		const debian = "/usr/share/cargo/registry" // where librust-tokio-dev puts the crates
		if _, err := os.Stat(debian); err == nil {
			build = append(build, "--config", `source.crates-io.replace-with="debian"`, "--config", `source.debian.directory="`+debian+`"`)
		}
		if works("Tokio", build...) {
			peers = append(peers, peer{column: "Tokio", command: []string{filepath.Join(crate, "release", "peer")}})
		}
	}
	return peers
}

// A sample is one measurement, for each operation.
type sample struct{ ns, allocs, bytes, p99 float64 }

func (p peer) measure(w workload) (sample, error) {
	ops := w.ops
	if p.slow {
		ops = 100_000
	}
	cmd := exec.Command(p.command[0], append(p.command[1:], w.name, strconv.Itoa(ops))...)
	cmd.Env, cmd.Stderr = append(os.Environ(), p.env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return sample{}, fmt.Errorf("%s on %s: %w", w.name, p.column, err)
	}
	var done, ns, allocs, bytes, p99 float64
	if n, _ := fmt.Sscan(string(out), &done, &ns, &allocs, &bytes, &p99); n < 2 || int(done) != ops {
		return sample{}, fmt.Errorf("%s on %s printed %q, and should have done %d operations", w.name, p.column, out, ops)
	}
	return sample{ns / done, allocs / done, bytes / done, p99}, nil
}

// best measures w on each peer in turn, round after round, and returns each
// column's fastest sample.
func best(w workload, peers []peer) (map[string]sample, error) {
	fastest := map[string]sample{}
	for range *rounds {
		for _, p := range peers {
			s, err := p.measure(w)
			if err != nil {
				return nil, err
			}
			if old, ok := fastest[p.column]; !ok || s.ns < old.ns {
				fastest[p.column] = s
			}
		}
	}
	return fastest, nil
}

func allocations() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Mallocs
}
