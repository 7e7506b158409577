//go:build linux

package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

//go:embed server.py
var pythonServer string

type bench struct {
	names                  []string
	python                 string
	rounds                 int
	length                 time.Duration
	serverCore, clientCore int
}

// A result has the best of each figure over the rounds.
type result struct {
	rate float64 // exchanges a second
	cpu  float64 // the server's microseconds for each, user and system
	p99  time.Duration
}

// run gives the servers their rounds in turn, so that they share the machine's moods.
func (b bench) run(w workload) ([]result, error) {
	var servers []*server
	for _, name := range b.names {
		s, err := b.start(name, w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		defer s.stop()
		servers = append(servers, s)
	}
	if err := pin(b.clientCore); err != nil {
		return nil, err
	}
	best := make([]result, len(servers))
	for round := range b.rounds {
		for i, s := range servers {
			r, err := b.round(s, w)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", b.names[i], err)
			}
			if round > 0 {
				r = result{max(r.rate, best[i].rate), min(r.cpu, best[i].cpu), min(r.p99, best[i].p99)}
			}
			best[i] = r
		}
	}
	return best, nil
}

func (b bench) round(s *server, w workload) (result, error) {
	c, err := newClients(s.addr, w)
	if err != nil {
		return result{}, err
	}
	defer c.close()
	if _, err := c.drive(b.length / 8); err != nil { // to warm up
		return result{}, err
	}
	before, err1 := s.cpuTime()
	start := time.Now()
	latencies, err2 := c.drive(b.length)
	took := time.Since(start)
	after, err3 := s.cpuTime()
	if err := errors.Join(err1, err2, err3); err != nil {
		return result{}, err
	}
	slices.Sort(latencies)
	n := float64(len(latencies))
	return result{n / took.Seconds(), (after - before).Seconds() * 1e6 / n, latencies[len(latencies)*99/100]}, nil
}

type server struct {
	cmd  *exec.Cmd
	addr netip.AddrPort
}

func (b bench) start(name string, w workload) (*server, error) {
	size, lines := strconv.Itoa(w.size), strconv.FormatBool(w.lines > 0)
	cmd := exec.Command("/proc/self/exe", "-serve", name, "-size", size, "-lines="+lines)
	if name == "uvloop" {
		cmd = exec.Command(b.python, "-c", pythonServer, size, lines)
	}
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS=1"), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := pin(b.serverCore); err != nil { // the child inherits it
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{cmd: cmd}
	var addr string
	if _, err = fmt.Fscanln(out, &addr); err == nil {
		s.addr, err = netip.ParseAddrPort(addr)
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("reading the server's address: %w", err)
	}
	return s, nil
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait() // which says only that it was killed
}

// cpuTime reads the clock that clock_getcpuclockid(3) would name.
func (s *server) cpuTime() (time.Duration, error) {
	const scheduled = 2
	var t unix.Timespec
	err := unix.ClockGettime(int32(^s.cmd.Process.Pid<<3|scheduled), &t)
	return time.Duration(t.Nano()), err
}

func twoCores() (first, second int, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return 0, 0, err
	}
	if allowed.Count() < 2 {
		return 0, 0, errors.New("the benchmark needs two cores: one for the server, one for its clients")
	}
	var cores []int
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores[0], cores[len(cores)-1], nil
}

// pin keeps the calling thread on one core.
func pin(core int) error {
	var set unix.CPUSet
	set.Set(core)
	return unix.SchedSetaffinity(0, &set)
}
