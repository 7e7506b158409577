package aiosim_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aionet"
	"github.com/aio-go/aio/aiosim"
)

// busy uses every source of chance that the simulator tames, and writes all that happens to story.
func busy(story io.Writer) aiosim.Scenario {
	return func(_ testing.TB, co *aio.Co, sim *aiosim.Sim) error {
		tell := func(what ...any) { fmt.Fprintln(story, time.Now().UnixNano(), what) }
		var nodes []*aiosim.Host
		for _, name := range []string{"a", "b", "c"} {
			nodes = append(nodes, sim.Host(name, func(co *aio.Co) error {
				tell(name, "starts", rand.Text())
				socket, err := aionet.ListenPacket(co, "udp", ":53")
				if err != nil {
					return err
				}
				co.Go(func(co *aio.Co) error {
					for p := make([]byte, 16); ; {
						n, from, err := socket.ReadFrom(co, p)
						tell(name, "hears", p[:n], from, err)
					}
				})
				return serveLines(func(co *aio.Co, line string) string {
					// These Calls return at the same moment, and race to say so.
					_ = co.Group(func(g *aio.Group) error {
						for _, peer := range nodes {
							g.Go(func(co *aio.Co) error {
								_ = co.Call(func(context.Context) error { time.Sleep(time.Millisecond); return nil })
								tell(name, "tells", peer.Name())
								return socket.WriteTo(co, []byte(line), netip.AddrPortFrom(peer.Addr(), 53))
							})
						}
						return nil
					})
					return line
				})(co)
			}))
		}
		sim.Chaos()
		return co.Group(func(g *aio.Group) error {
			for client := range 2 {
				g.Go(func(co *aio.Co) error {
					for n := range 4 {
						co.Sleep(time.Duration(sim.Rand().IntN(800)) * time.Millisecond)
						answer, err := ask(co, nodes[sim.Rand().IntN(3)].Name(), fmt.Sprint(client, n))
						tell(answer, err)
					}
					return nil
				})
			}
			return nil
		})
	}
}

func TestAThousandSeedsRepeatExactly(t *testing.T) {
	if inChild() {
		aiosim.Run(t, 1000, func(t testing.TB, co *aio.Co, sim *aiosim.Sim) error {
			story := sha256.New()
			t.Cleanup(func() { fmt.Printf("%x\n", story.Sum(nil)) })
			return busy(story)(t, co, sim)
		})
		return
	}
	var first []string
	check := func(how, output string, err error) {
		stories := regexp.MustCompile(`(?m)^[0-9a-f]{64}$`).FindAllString(output, -1)
		if err != nil || len(slices.Compact(slices.Sorted(slices.Values(stories)))) != 1000 {
			t.Fatalf("%s, there are not 1,000 different stories: %v:\n%s", how, err, output)
		}
		if first == nil {
			first = stories
		}
		for i, story := range stories {
			want(t, fmt.Sprintf("seed %d %s", i+1, how), story, first[i])
		}
	}
	for _, cores := range []int{1, max(2, runtime.NumCPU())} {
		output, err := child(t, only(t), fmt.Sprint("GOMAXPROCS=", cores))
		check(fmt.Sprintf("on %d cores", cores), output, err)
	}
	if raceDetector {
		plain := exec.CommandContext(t.Context(), "go", "test", "-race=false", "-run="+only(t))
		plain.Env = childEnviron(t.TempDir())
		output, err := plain.CombinedOutput()
		check("without the race detector", string(output), err)
	}
}
