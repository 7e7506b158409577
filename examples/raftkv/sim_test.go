package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosim"
)

var (
	seeds   = flag.Int("seeds", 200, "how many seeds TestChaos runs")
	digests = flag.Bool("digests", false, "print a digest of each seed's history and logs")
)

const (
	chaosTime = 8 * time.Second
	healTime  = 10 * time.Second // by when a healed cluster must have served everyone
	clients   = 3
	opsAfter  = 8 // for each client, once the cluster is healed
)

// A machine is what outlives a server: its disk, which takes time to write.
type machine struct {
	data   []byte
	random *rand.Rand
}

func (m *machine) read(*aio.Co) ([]byte, error) { return bytes.Clone(m.data), nil }

func (m *machine) truncate(_ *aio.Co, size int) error {
	m.data = m.data[:size]
	return nil
}

func (m *machine) append(co *aio.Co, p []byte) error {
	torn := m.random.IntN(len(p) + 1) // what a crash during the write leaves
	m.data = append(m.data, p[:torn]...)
	co.Sleep(time.Duration(1+m.random.IntN(10)) * time.Millisecond)
	m.data = append(m.data, p[torn:]...)
	return nil
}

// run is one life of server id. If it is shut down, its log must restore all that it has applied.
func (m *machine) run(co *aio.Co, id int, cluster []string) error {
	l, err := aionet.Listen(co, "tcp", cluster[id-1])
	if err != nil {
		return err
	}
	defer l.Close()
	r, err := newReplica(co, id, cluster, m)
	if err != nil {
		return err
	}
	return co.Catch(func() error { return r.serve(co, l) }, func(error) error {
		saved, err := restore(m.data)
		if err == nil && saved.index < r.store.index {
			err = fmt.Errorf("server %d was shut down with %d entries applied, but its log restores %d", id, r.store.index, saved.index)
		}
		return err
	})
}

// A trial is one run of a cluster and its clients.
type trial struct {
	history
	sim      *aiosim.Sim
	cluster  []string
	machines []*machine
}

// newRandom gives each user of chance its own source, so that a fault can be
// taken away without changing every later choice.
func (r *trial) newRandom() *rand.Rand { return rand.New(rand.NewPCG(r.sim.Rand().Uint64(), 0)) }

func startTrial(sim *aiosim.Sim, servers int) *trial {
	r := &trial{history: history{start: time.Now()}, sim: sim}
	for i := range servers {
		name, m := fmt.Sprint("server", i+1), &machine{random: r.newRandom()}
		r.cluster, r.machines = append(r.cluster, name+":7000"), append(r.machines, m)
		sim.Host(name, func(co *aio.Co) error { return m.run(co, i+1, r.cluster) })
	}
	return r
}

// load has clients work on the cluster while it is being broken, and then
// until each has been served opsAfter more times.
func (r *trial) load(co *aio.Co) error {
	return co.Group(func(g *aio.Group) error {
		healed := false
		for id := range clients {
			random, left := r.newRandom(), opsAfter
			more := func(co *aio.Co) bool {
				co.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
				if healed {
					left--
				}
				return left >= 0
			}
			g.Go(func(co *aio.Co) error { return r.work(co, id, r.cluster, random, more) }).Named(fmt.Sprint("client ", id))
		}
		r.sim.Chaos()
		co.Sleep(chaosTime)
		r.sim.Heal()
		healed = true
		return nil
	})
}

// run checks that the cluster recovers, that its answers are linearizable, and
// that its logs come to agree with them.
func (r *trial) run(co *aio.Co) error {
	var final map[string]string
	err := co.Timeout(chaosTime+healTime, func() (err error) {
		if err = r.load(co); err == nil {
			final, err = r.readAll(co, r.cluster)
		}
		return err
	})
	if errors.Is(err, aio.ErrTimeout) {
		return fmt.Errorf("the clients were not served within %v of healing: %w", healTime, err)
	}
	if err != nil {
		return err
	}
	if n := len(r.operations) - r.endedBy(chaosTime); n < clients*opsAfter {
		return fmt.Errorf("only %d operations came after the healing", n)
	}
	if err := co.Call(func(context.Context) error { return r.check() }); err != nil {
		return err
	}
	co.Sleep(time.Second) // for the followers to catch up
	for i, m := range r.machines {
		saved, err := restore(m.data)
		if err != nil {
			return err
		}
		if !maps.Equal(saved.values, final) {
			return fmt.Errorf("server %d has not caught up: its log has %q, but a client read %q", i+1, saved.values, final)
		}
	}
	return nil
}

// digest covers each answer and its time, and each byte on the disks.
func (r *trial) digest() []byte {
	hash := sha256.New()
	fmt.Fprint(hash, r.operations)
	for _, m := range r.machines {
		hash.Write(m.data)
	}
	return hash.Sum(nil)
}

func testChaos(t *testing.T, seeds, servers int) {
	var runs, duringChaos int
	aiosim.Run(t, seeds, func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		r := startTrial(sim, servers)
		err := r.run(co)
		runs, duringChaos = runs+1, duringChaos+r.endedBy(chaosTime)
		if *digests {
			fmt.Printf("digest %x\n", r.digest())
		}
		return err
	})
	// One seed may keep the cluster down throughout, but if most did, they would prove little.
	if !t.Failed() && runs >= 20 {
		t.Logf("on average, %d operations ended during the chaos", duringChaos/runs)
		if duringChaos/runs < 30 {
			t.Error("that is too few")
		}
	}
}

func TestChaos(t *testing.T)              { testChaos(t, *seeds, 3) }
func TestChaosOfOneServer(t *testing.T)   { testChaos(t, 50, 1) }
func TestChaosOfFiveServers(t *testing.T) { testChaos(t, 20, 5) }
