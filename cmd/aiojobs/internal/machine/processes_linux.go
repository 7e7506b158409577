package machine

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// inherited are the descriptors from 3 up that this process was given, as by `3>log`.
// Jobs get them too, so the mark takes the first number after them.
var inherited = sync.OnceValue(func() (files []*os.File) {
	for fd := uintptr(3); ; fd++ {
		if flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
			return files
		}
		files = append(files, os.NewFile(fd, "inherited"))
	}
})

func extraFiles(mark *os.File) []*os.File { return append(slices.Clip(inherited()), mark) }

// identity includes the time, since a removed file's number is given out again.
func identity(file fs.FileInfo) string {
	stat := file.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, stat.Ino, file.ModTime().UnixNano())
}

const markPrefix = "aiojobs-"

// markFile returns an empty file that is named after a mark and cannot be written, or nil
// if the system has no such files.
func markFile(mark string) *os.File {
	fd, err := unix.MemfdCreate(markPrefix+mark, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_GROW)
	return os.NewFile(uintptr(fd), mark)
}

// A process is told from a later one with its ID by the time at which it started.
type process struct {
	pid     int
	started string
}

// A sighting is a live process.
type sighting struct {
	process
	parent int
	marks  []string // the parts of those in its environment, and open
}

// Those who look at the same time share one reading, or stopping n jobs would take n
// readings of n processes.
var latest struct {
	sync.Mutex
	began time.Time
	all   map[int]sighting
}

// look returns the live processes by ID, as of a moment after it was called.
func look() map[int]sighting {
	called := time.Now()
	latest.Lock()
	defer latest.Unlock()
	if !latest.began.After(called) {
		latest.began = time.Now()
		latest.all = readProcesses()
	}
	return latest.all
}

// readProcesses leaves out this one and its ancestors: a job may have started the
// terminal that aiojobs now runs in.
func readProcesses() map[int]sighting {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil // the IDs are those of another namespace
	}
	entries, _ := os.ReadDir("/proc")
	all := make(map[int]sighting, len(entries))
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		dir := "/proc/" + e.Name()
		stat, _ := os.ReadFile(dir + "/stat")
		// After the name, which may hold anything: state, parent, ..., threads, ..., start.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 20 || fields[0] == "Z" && fields[17] == "1" {
			continue
		}
		s := sighting{process: process{pid, fields[19]}, marks: marksOf(dir)}
		s.parent, _ = strconv.Atoi(fields[1])
		all[pid] = s
	}
	for s, ok := all[os.Getpid()]; ok; s, ok = all[s.parent] {
		delete(all, s.pid)
	}
	return all
}

func marksOf(dir string) []string {
	var marks [2]string
	environ, _ := os.ReadFile(dir + "/environ")
	for entry := range bytes.SplitSeq(environ, []byte{0}) {
		if mark, ok := bytes.CutPrefix(entry, []byte(markVariable+"=")); ok {
			marks[0] = string(mark)
		}
	}
	target, _ := os.Readlink(dir + "/fd/" + strconv.Itoa(3+len(inherited())))
	if mark, ok := strings.CutPrefix(target, "/memfd:"+markPrefix); ok {
		marks[1] = strings.TrimSuffix(mark, " (deleted)")
	}
	return partsOf(marks[:]...)
}

// survey returns the parts of the marks that live processes bear.
func survey() map[string]bool {
	marks := make(map[string]bool)
	for _, s := range look() {
		for _, part := range s.marks {
			marks[part] = true
		}
	}
	return marks
}

// A family is the processes that bear one of some marks, and their descendants. It
// remembers them, since one that bears none is lost to sight when its parent dies.
type family struct {
	marks []string // their parts
	known map[process]bool
}

// members returns the live ones, parents first: a shell that outlived its child would
// go on to its next command. Fresh are those that it has not returned before.
func (f *family) members() (live, fresh []process) {
	all := look()
	children := make(map[int][]sighting)
	var next []sighting
	belongs := func(s sighting) bool {
		return f.known[s.process] || slices.ContainsFunc(s.marks, func(part string) bool { return slices.Contains(f.marks, part) })
	}
	for _, s := range all {
		children[s.parent] = append(children[s.parent], s)
		if belongs(s) && !belongs(all[s.parent]) {
			next = append(next, s)
		}
	}
	seen := make(map[process]bool)
	for ; len(next) > 0; next = next[1:] {
		if p := next[0].process; !seen[p] {
			seen[p], live, next = true, append(live, p), append(next, children[p.pid]...)
			if !f.known[p] {
				fresh = append(fresh, p)
			}
		}
	}
	f.known = seen
	return live, fresh
}

func signal(processes []process, signals ...syscall.Signal) {
	for _, sig := range signals {
		for _, p := range processes {
			_ = syscall.Kill(p.pid, sig) // it may have gone
		}
	}
}

// stopAll returns when no process of the marks is left, or ctx has ended.
func stopAll(ctx context.Context, marks ...string) error {
	f := family{marks: partsOf(marks...)}
	live, _ := f.members()
	signal(live, syscall.SIGTERM, syscall.SIGCONT)
	for began, pause := time.Now(), time.Millisecond; len(live) > 0; pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		if live, _ = f.members(); time.Since(began) > killDelay {
			signal(live, syscall.SIGKILL)
		}
	}
	return nil
}

// suspendAll goes on until a look finds nobody new, since one may have been forking. The
// signal is SIGSTOP because a group with no terminal ignores SIGTSTP.
func suspendAll(marks []string) (resume func()) {
	const rounds = 50 // one that cannot be stopped could fork for ever
	f := family{marks: partsOf(marks...)}
	for round := range rounds {
		_, fresh := f.members()
		if len(fresh) == 0 && round > 0 {
			break
		}
		signal(fresh, syscall.SIGSTOP)
		time.Sleep(10 * time.Millisecond)
	}
	return func() {
		live, _ := f.members()
		slices.Reverse(live) // so that no parent sees a stopped child
		signal(live, syscall.SIGCONT)
	}
}
