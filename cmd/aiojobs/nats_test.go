//go:build unix

package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio/cmd/aiojobs/internal/machine"
)

// serve is the main function of a NATS server.
func serve(config string) {
	opts, err := server.ProcessConfigFile(config)
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(opts)
	if err != nil {
		log.Fatal(err)
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

// address returns a free loopback address, with a port below those that the system
// hands out, so that no client takes it while its server is down.
func (p *project) address() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 10000+nextPort.Add(1)%20000)
		if l, err := net.Listen("tcp", address); err == nil {
			l.Close()
			return address
		}
	}
}

var nextPort = func() *atomic.Int64 {
	var n atomic.Int64
	n.Store(int64(os.Getpid()) * 50)
	return &n
}()

// configure writes the configuration of a server, and returns its URL.
func (p *project) configure(name, more string) string {
	address := p.address()
	p.write(name+".conf", "server_name: "+name, "listen: "+address, "jetstream { store_dir: "+name+" }", more)
	return "nats://" + address
}

func (p *project) startServer(name string) *process {
	return p.command("server", name+".conf").start().awaitSaying("Server is ready")
}

func (p *project) useServer(lease string) *process {
	p.flags = []string{"--nats", p.configure("broker", ""), "--lease", lease}
	return p.startServer("broker")
}

func TestWorkersComeAndGoWithoutRepeats(t *testing.T) {
	p := newProject(t)
	p.useServer("1h") // so a job that a stop stranded would never come back
	p.writeCounting(1000)
	steady := p.aiojobs("work -j 1").start().awaitSaying("1 worker on")
	p.run("submit jobs", 0)
	for range 6 {
		c := p.aiojobs("work -j 4 --grace 1m").start()
		p.eventually("a job", func() bool { return strings.Contains(c.stderr.String(), "done") || len(p.words("ran")) >= 1000 })
		c.awaitSaying("4 workers on").stops(0)
	}
	p.run("run jobs", 0, "1000 done")
	steady.stops(0)
	p.checkCounted(1000, 0)
}

func TestCancellingBusyWorkersStrandsNoJob(t *testing.T) {
	const stops, workers = 8, 8
	p := newProject(t)
	p.useServer("1h")
	p.writeCounting(1000)
	p.run("submit jobs", 0)
	for range stops {
		next := len(p.words("ran")) + 20
		c := p.aiojobs(fmt.Sprint("work --grace 0s -j ", workers)).start()
		p.awaitWords("ran", next)
		c.stops(0)
	}
	p.run("work --until-empty", 0, "1000 done")
	p.checkCounted(1000, stops*workers) // a job that is cut short starts again
}

func TestTheJobsOfKilledWorkersAndOfARestartedBrokerAreFinished(t *testing.T) {
	const kills, workers = 4, 4
	p := newProject(t)
	broker := p.useServer("5s")
	p.writeCounting(1000)
	p.run("submit jobs", 0)
	for range kills {
		next := len(p.words("ran")) + 50
		c := p.aiojobs(fmt.Sprint("work -j ", workers)).start()
		p.awaitWords("ran", next)
		c.kill()
	}
	c := p.aiojobs("work -j 2 --until-empty").start()
	p.awaitWords("ran", len(p.words("ran"))+50)
	broker.kill()
	c.awaitSaying("waiting for the broker")
	p.startServer("broker")
	c.exits(0, "the broker is back", "1000 done")
	p.checkCounted(1000, kills*workers)
}

func TestAFrozenBrokerIsWaitedOutAndCannotPreventAStop(t *testing.T) {
	p := newProject(t)
	broker := p.useServer("2s")
	p.write("long", "test -e go || { sleep 100 & echo $! >>pids; wait; }")
	p.writeCounting(1000)
	stopped := p.aiojobs("run long --queue other --grace 0s").start()
	p.awaitWords("pids", 1)
	patient := p.aiojobs("run jobs -j 4").start()
	p.awaitWords("ran", 50)

	broker.signal(syscall.SIGSTOP)
	stopped.stops(2, "did not confirm")
	p.checkGone("pids")
	patient.awaitSaying("waiting for the broker")
	broker.signal(syscall.SIGCONT)

	patient.exits(0, "1000 done")
	p.checkCounted(1000, 0)
	p.write("go")
	p.run("run long --queue other", 0, "1 done")
}

func TestHeartbeatsKeepAJobPastItsLease(t *testing.T) {
	p := newProject(t)
	p.useServer("4s")
	p.write("jobs", "echo 0 >>ran; sleep 9")
	c := p.aiojobs("run jobs -j 1").start()
	p.awaitWords("ran", 1)
	p.run("work --until-empty", 0, "1 done")
	c.exits(0)
	p.checkCounted(1, 0)
}

func TestAHandedBackJobGoesToAnotherWorkerAtOnce(t *testing.T) {
	p := newProject(t)
	p.useServer("1h")
	p.write("jobs", waitsForGo)
	first := p.aiojobs("run jobs --grace 0s").start()
	p.awaitWords("pids", 1)
	second := p.aiojobs("work --until-empty").start()
	first.stops(143, "handed back")
	p.awaitWords("pids", 2)
	p.write("go")
	p.equal(second.exits(0).stdout.String(), "ended\n")
}

func TestALateFailureDoesNotUndoASuccess(t *testing.T) {
	p := newProject(t)
	p.useServer("1s")
	p.write("jobs", "test -e pids || { echo $AIOJOBS_MARK >claim; "+waitsForGo+"; exit 1; }")
	slow := p.aiojobs("run jobs -j 1").start()
	p.awaitWords("pids", 1)
	slow.signal(syscall.SIGSTOP)
	// Without the claim, the next worker is as good as on another machine.
	p.must(os.Remove(filepath.Join(machine.LockDir(), p.words("claim")[0])))
	p.run("work --until-empty", 0, "1 done")
	p.write("go")
	slow.signal(syscall.SIGCONT).exits(0, "failed  ", "1 done, 0 failed")
}

func TestAClusterCarriesOnWithoutItsLeader(t *testing.T) {
	p := newProject(t)
	routes := []string{p.address(), p.address(), p.address()}
	var urls []string
	nodes := map[string]*process{}
	for i, route := range routes {
		name := fmt.Sprint("node", i)
		urls = append(urls, p.configure(name, fmt.Sprintf("cluster { name: test, listen: %s, routes: [nats://%s] }", route, strings.Join(routes, ", nats://"))))
		nodes[name] = p.startServer(name)
	}
	p.flags = []string{"--nats", strings.Join(urls, ","), "--lease", "10s"}
	p.writeCounting(1000)
	p.run("submit jobs", 0)

	conn, err := nats.Connect(urls[0])
	p.must(err)
	js, err := jetstream.New(conn)
	p.must(err)
	stream, err := js.Stream(t.Context(), "aiojobs-default")
	p.must(err)
	conn.Close()

	a, b := p.aiojobs("work -j 4 --until-empty").start(), p.aiojobs("work -j 4 --until-empty").start()
	p.awaitWords("ran", 200)
	nodes[stream.CachedInfo().Cluster.Leader].kill()
	a.exits(0, "1000 done")
	b.exits(0, "1000 done")
	p.checkCounted(1000, 8)
}

func TestABrokerThatIsFullOrForeignIsExplained(t *testing.T) {
	p := newProject(t)
	address := p.address()
	p.write("broker.conf", "listen: "+address, "jetstream { store_dir: broker, max_file_store: 20KB }")
	p.startServer("broker")
	p.flags = []string{"--nats", address}
	p.writeCounting(1000)
	p.run("ls", 2, "nothing has been submitted")
	p.run("submit jobs", 2, "storing the jobs", "insufficient resources")

	conn, err := nats.Connect(address)
	p.must(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	p.must(err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "aiojobs-next", Metadata: map[string]string{"aiojobs.format": "3"}})
	p.must(err)
	p.run("ls --queue next", 2, `has format "3"`)
}
