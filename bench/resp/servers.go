package main

import (
	"bufio"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const host = "127.0.0.1"

// A server is a command that listens on a port. Those of one name count at the best of them.
type server struct {
	name    string
	target  float64  // aio's speed, as a multiple of this one's
	command []string // in which PORT stands for the port
	ready   string   // what it prints once it listens
	env     []string
}

// findServers builds the example in dir, and returns it and then its peers.
func findServers(dir string) ([]server, error) {
	example := filepath.Join(dir, "resp.exe")
	if out, err := exec.Command("go", "build", "-o", example, "github.com/aio-go/aio/examples/resp").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the example, which needs a checkout: %w: %s", err, out)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	redcon := []string{self, "-redcon", host + ":PORT"}
	servers := []server{
		{"aio", 0, []string{example, "-listen", host + ":PORT"}, "listening", nil},
		{"redcon", 1.3, redcon, "listening", nil},
		{"redcon", 1.3, redcon, "listening", []string{"GOMAXPROCS=1"}},
	}
	if _, err := exec.LookPath("redis-server"); err != nil {
		log.Print("skipping Redis: ", err)
		return servers, nil
	}
	redis := []string{"redis-server", "--bind", host, "--port", "PORT", "--save", "", "--dir", dir}
	return append(servers, server{"Redis", 1, redis, "Ready to accept", nil}), nil
}

// start returns once s says that it listens, so the port cannot be another program's.
func (s server) start() (process *exec.Cmd, port string, err error) {
	l, err := net.Listen("tcp", host+":0") // Redis cannot choose a port by itself
	if err != nil {
		return nil, "", err
	}
	port = fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
	l.Close()
	process = exec.Command(s.command[0])
	for _, arg := range s.command[1:] {
		process.Args = append(process.Args, strings.Replace(arg, "PORT", port, 1))
	}
	process.Env = append(os.Environ(), s.env...)
	out, err := process.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	process.Stderr = process.Stdout
	if err := process.Start(); err != nil {
		return nil, "", err
	}
	var last string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if last = lines.Text(); strings.Contains(last, s.ready) {
			return process, port, nil
		}
	}
	stop(process)
	return nil, "", fmt.Errorf("the server did not start: %s", last)
}

// stop ends a server, and returns the processor time that it has used.
func stop(process *exec.Cmd) time.Duration {
	_ = process.Process.Kill()
	_ = process.Wait() // which says only that it was killed
	return process.ProcessState.UserTime() + process.ProcessState.SystemTime()
}
