//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var damages = flag.Int("damages", 16, "how many flipped bits, and as many truncations, to try on a store")

// The archive holds a jobs file and its store, as written by the last aiojobs of format 1.
func (p *project) unpackFormat1() {
	archive, err := zip.OpenReader(filepath.Join("testdata", "format1.zip"))
	p.must(err)
	defer archive.Close()
	p.must(os.CopyFS(p.dir, archive))
}

func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	p := newProject(t)
	p.unpackFormat1()
	var got []string
	for _, e := range p.list("") {
		got = append(got, fmt.Sprint(e.ID[:10], " ", e.State, " ", e.Failures, " ", e.Command))
	}
	p.equal(strings.Join(got, "\n"), `f10eaf2997 done 0 echo one; echo note >&2
0185e0e29f failed 1 echo two; exit 3
e1fb30a3ba retrying 1 test -e go && echo three
cf88cf0f8b pending 0 echo four`)
	p.holds(".aiojobs/format", "aiojobs store 2")
	p.equal(p.run("logs", 0, "note\n"), "one\ntwo\n")
	p.write("go")
	c := p.aiojobs("run jobs -j 1").start().exits(1, "3 done, 1 failed, 0 left")
	p.equal(c.stdout.String(), "three\nfour\n")
	if strings.Contains(c.stderr.String(), "damaged") {
		t.Error("it was called damaged")
	}
}

func (p *project) block() string {
	blocks, _ := filepath.Glob(p.path(".aiojobs/jetstream/*/streams/*/msgs/*.blk"))
	return blocks[0]
}

func (p *project) alter(path string, change func([]byte) []byte) {
	data, err := os.ReadFile(path)
	p.must(err)
	p.must(os.WriteFile(path, change(data), 0o600))
}

func TestAFlippedBitCostsOneRecordAndIsNamedUntilRepaired(t *testing.T) {
	p := newProject(t)
	p.writeCounting(20)
	p.run("submit jobs", 0)
	id := p.list("")[7].ID[:10]
	p.alter(p.block(), func(b []byte) []byte {
		b[bytes.Index(b, []byte("echo 7 "))] ^= 4
		return b
	})
	p.run("ls", 0, "is damaged", "jobs has lost 1 of its jobs ("+id+")")
	p.run("work", 2, "19 done", "has lost 1 job, which did not run")
	p.run("run jobs --again", 0, "20 done")
	p.checkCounted(20, 0)
	p.equal(p.aiojobs("ls").start().exits(0).stderr.String(), "")
}

// The length of a record's headers is the one thing that its checksum does not cover.
func TestADamagedLengthCannotChangeACommand(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "true echo wrong", "true")
	p.run("submit jobs", 0)
	p.alter(p.block(), func(b []byte) []byte {
		b[bytes.Index(b, []byte("NATS/1.0"))-4] += 5
		return b
	})
	p.equal(p.run("work", 2, "has lost 1"), "")
}

func TestDamageDoesNotBringBackAWithdrawnJob(t *testing.T) {
	p := newProject(t)
	p.write("jobs", "echo kept", "echo withdrawn")
	p.run("submit jobs", 0)
	before, err := os.ReadFile(p.block())
	p.must(err)
	p.write("jobs", "echo kept")
	p.run("submit jobs", 0, "withdrew 1")
	p.alter(p.block(), func([]byte) []byte { return before })
	p.equal(p.run("work", 0), "kept\n")
}

func TestAnyDamageIsNamedAndRepairedByRunningTheFileAgain(t *testing.T) {
	const jobs, finished = 12, 6
	p := newProject(t)
	// One store was closed and the other killed, each with half of its jobs done.
	var models [2]*project
	for i, stop := range []string{"kill -TERM $PPID; sleep 9", "kill -KILL $PPID; sleep 9"} {
		model := p.in(fmt.Sprint("model", i))
		var lines []string
		for n := range jobs {
			lines = append(lines, fmt.Sprint("echo ", n, " | tee -a ran"))
		}
		lines[finished] = "test -e go || { " + stop + "; }; " + lines[finished]
		model.write("jobs", lines...)
		<-model.aiojobs("run jobs -j 1 --grace 0s").start().exited
		model.write("go")
		_ = os.Remove(model.path(".aiojobs/socket"))
		models[i] = model
	}
	for seed := range 2 * *damages {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p, random := newProject(t), rand.New(rand.NewPCG(uint64(seed), 0))
			p.must(os.CopyFS(p.dir, os.DirFS(models[seed/2%2].dir)))
			path := p.block()
			if random.IntN(3) == 0 {
				path = p.anyFileOfTheStore(random)
			}
			p.alter(path, func(b []byte) []byte {
				at := random.IntN(len(b))
				t.Logf("%s, at %d of %d", path, at, len(b))
				if seed%2 == 1 {
					return b[:at]
				}
				b[at] ^= 1 << random.IntN(8)
				return b
			})

			look := p.aiojobs("ls --json").start()
			if <-look.exited; strings.Contains(look.stderr.String(), "has format") { // its digit has changed
				look.exits(2, "damaged: remove the file format")
				p.must(os.Remove(path))
				look = p.aiojobs("ls --json").start()
			}
			listed, said := look.exits(0).stdout.String(), look.stderr.String()
			done := strings.Count(listed, `"state":"done"`)
			if lost := jobs - strings.Count(listed, "\n"); lost > 0 && !strings.Contains(said, fmt.Sprint("has lost ", lost, " of its jobs")) {
				t.Errorf("%d jobs are lost, and it said %q", lost, said)
			}
			if (done < finished || strings.HasSuffix(path, ".blk")) && !strings.Contains(said, "is damaged") {
				t.Errorf("%d jobs are done, and it said %q", done, said)
			}
			if seed%2 == 0 && done < finished-1 {
				t.Errorf("one bit left only %d jobs done", done)
			}
			p.run("run jobs", 0, fmt.Sprint(jobs, " done"))
			p.checkCounted(jobs, finished-done)
			p.equal(p.aiojobs("ls").start().exits(0).stderr.String(), "")
		})
	}
}

func (p *project) anyFileOfTheStore(random *rand.Rand) string {
	var paths []string
	p.must(filepath.WalkDir(p.path(".aiojobs"), func(path string, _ fs.DirEntry, err error) error {
		if info, _ := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			paths = append(paths, path)
		}
		return err
	}))
	slices.Sort(paths)
	return paths[random.IntN(len(paths))]
}

func TestALossThatCannotBeNamedIsStillTold(t *testing.T) {
	for name, sizes := range map[string][2]int{"cut": {100, 400}, "emptied": {0, 0}, "format 1": {-1, 400}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			if sizes[0] < 0 {
				p.unpackFormat1()
			} else {
				p.writeCounting(8)
				p.run("submit jobs", 0)
				p.must(os.Truncate(p.path(".aiojobs/receipts"), int64(sizes[0])))
			}
			p.must(os.Truncate(p.block(), int64(sizes[1])))
			p.run("ls", 0, "cannot be named")
			p.run("work", 2, "cannot be named")
			p.run("submit jobs", 0)
			p.equal(p.aiojobs("ls").start().exits(0).stderr.String(), "")
		})
	}
}

func TestADryRunLeavesAStoreOfFormat1AsItIs(t *testing.T) {
	p := newProject(t)
	p.unpackFormat1()
	for _, command := range []string{"run jobs", "work"} {
		p.equal(p.run(command+" --dry-run", 0), "test -e go && echo three\necho four\n")
		p.holds(".aiojobs/format", "aiojobs store 1")
	}
}
