//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestAMistypedQueueIsAnError(t *testing.T) {
	p := newProject(t)
	p.useServer("1h")
	p.write("jobs", "true")
	p.run("submit jobs --queue builds", 0, `made the new queue "builds"`)
	for _, command := range []string{"work", "work --until-empty", "ls", "retry", "cancel 1"} {
		p.run(command+" --queue biulds", 2, `"biulds"; the server also has builds`)
	}
	p.run("work --until-empty", 2, "nothing has been submitted")
}

func TestTheServersLimitsAreHeeded(t *testing.T) {
	p := newProject(t)
	address := p.address()
	p.write("broker.conf", "listen: "+address, "max_payload: 8KB", "jetstream { store_dir: broker, limits { max_request_batch: 3, max_ack_pending: 50 } }")
	p.startServer("broker")
	p.flags = []string{"--nats", address}
	p.writeCounting(20)
	p.run("run jobs", 0, "20 done")

	p.write("large", "seq 40000; seq 40000 >&2")
	p.equal(p.run("run large", 0), sequence(40000))
	if tail := p.run("logs --batch "+p.list("")[20].Batch, 0, "were not stored", "\n40000\n"); len(tail) < 3000 || !strings.HasSuffix(sequence(40000), tail) {
		t.Errorf("%d bytes were stored", len(tail))
	}
	p.write("long", "echo first", "echo "+strings.Repeat("x", 9000))
	p.run("submit long", 2, "max_payload is 8192 bytes")
	p.equal(fmt.Sprint(len(p.list(""))), "21")
}

func (p *project) jetStream() jetstream.JetStream {
	conn, err := nats.Connect(p.flags[1])
	p.must(err)
	p.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	p.must(err)
	return js
}

func TestAQueueKeepsFormat1UntilAJobNamesAShell(t *testing.T) {
	p := newProject(t)
	p.needs("bash")
	p.useServer("1h")
	p.write("jobs", "echo $0")
	for _, c := range [][3]string{{"/bin/sh", "1"}, {"bash", "2"}} {
		p.run("submit jobs --fresh --shell "+c[0], 0)
		p.equal(p.run("work --until-empty", 0), c[0]+"\n")
		stream, err := p.jetStream().Stream(t.Context(), "aiojobs-default")
		p.must(err)
		p.equal(stream.CachedInfo().Config.Metadata["aiojobs.format"], c[1])
	}
}

// link puts a relay before the server. Pace is shown each piece that passes, and may delay it.
func (p *project) link(pace func(piece []byte)) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	p.Cleanup(func() { l.Close() })
	server := strings.TrimPrefix(p.flags[1], "nats://")
	p.flags[1] = l.Addr().String()
	pump := func(to, from net.Conn) {
		defer to.Close()
		for piece := make([]byte, 4096); ; {
			n, err := from.Read(piece)
			pace(piece[:n])
			if _, werr := to.Write(piece[:n]); err != nil || werr != nil {
				return
			}
		}
	}
	go func() {
		for {
			near, err := l.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", server); err == nil {
				go pump(near, far)
				go pump(far, near)
			}
		}
	}()
}

func TestAStallStrandsNoJob(t *testing.T) {
	for name, marker := range map[string]string{"a delivery": ".workers.1.1.", "an acknowledgement": "+ACK"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.useServer("1h")
			var once sync.Once
			p.link(func(piece []byte) {
				if bytes.Contains(piece, []byte(marker)) {
					once.Do(func() { time.Sleep(3500 * time.Millisecond) })
				}
			})
			p.writeCounting(5)
			p.run("run jobs -j 1", 0, "5 done")
			p.checkCounted(5, 0)
		})
	}
}

func TestASlowLinkCarriesALargeResult(t *testing.T) {
	p := newProject(t)
	p.useServer("1h")
	var carried atomic.Int64
	p.link(func(piece []byte) {
		carried.Add(int64(len(piece)))
		time.Sleep(time.Duration(len(piece)) * time.Second / 50_000)
	})
	p.write("jobs", "echo 0 >>ran; seq 40000")
	c := p.aiojobs("run jobs").start().exits(0)
	p.equal(c.stdout.String(), sequence(40000))
	p.checkCounted(1, 0)
	if n := carried.Load(); n > 500_000 {
		t.Errorf("%d bytes crossed the link, so the result was sent or asked for again", n)
	}
}

func TestAWorkerRejoinsAQueueThatWasMadeAnew(t *testing.T) {
	p := newProject(t)
	broker := p.useServer("1h")
	p.write("old", waitsForGo)
	p.write("jobs", "echo x >>ran")
	busy := p.aiojobs("work -j 1").start().awaitSaying("on the queue")
	p.run("submit old", 0)
	p.awaitWords("pids", 1)

	// The new job gets the ticket of the one that is running.
	broker.kill()
	p.must(os.RemoveAll(p.path("broker")))
	p.startServer("broker")
	p.run("submit jobs", 0)
	p.write("go")
	p.awaitWords("ran", 1)

	p.eventually("its result", func() bool { return p.list("")[0].State == "done" })
	p.must(p.jetStream().DeleteStream(t.Context(), "aiojobs-default"))
	p.run("submit jobs", 0)
	p.awaitWords("ran", 2)
	busy.stops(0)
}
