package aioexec_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aioexec"
	"github.com/aio-go/aio/aioio"
	"github.com/aio-go/aio/internal/observe"
)

func TestNoEndingOfBodyDropsTheStatus(t *testing.T) {
	boom := errors.New("boom")
	for name, c := range map[string]struct {
		end  func(*aio.Co, *aioexec.Process, *aio.Deadline) error
		want error
	}{
		"error": {func(*aio.Co, *aioexec.Process, *aio.Deadline) error { return boom }, boom},
		"panic": {func(*aio.Co, *aioexec.Process, *aio.Deadline) error { panic(boom) }, boom},
		"stop":  {func(_ *aio.Co, p *aioexec.Process, _ *aio.Deadline) error { p.Stop(); return nil }, nil},
		"timeout": {func(co *aio.Co, _ *aioexec.Process, d *aio.Deadline) error {
			d.Move(time.Now())
			co.Sleep(time.Hour)
			return nil
		}, aio.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(co *aio.Co) error {
				err := co.Recover(func() error {
					return co.TimeoutAt(time.Time{}, func(d *aio.Deadline) error {
						cmd := script("exit 3")
						return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
							awaitExit(co, cmd)
							_, err := p.ReadLine(co)
							wantError(t, err, io.EOF)
							return c.end(co, p, d)
						})
					})
				})
				wantStatus(t, err, 3)
				if c.want != nil {
					wantError(t, err, c.want)
				}
				return nil
			})
		})
	}
}

func TestABodyThatFailsAtTheEndOfTheOutputGetsTheStatusToo(t *testing.T) {
	run(t, func(co *aio.Co) error {
		err := aioexec.Stream(co, script("exit 3"), func(p *aioexec.Process) error { _, err := p.ReadLine(co); return err })
		wantError(t, err, io.EOF)
		wantStatus(t, err, 3)
		return nil
	})
}

func TestTheInputOfAFailedBodyNeverLooksComplete(t *testing.T) {
	var stderr bytes.Buffer
	cmd := script("stubborn; pid; cat; err committed")
	cmd.Stderr, cmd.WaitDelay = &stderr, 200*time.Millisecond
	run(t, func(co *aio.Co) error {
		err := aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			_, err := p.ReadLine(co)
			return errors.Join(err, p.Write(co, []byte("half")), io.ErrNoProgress)
		})
		if err == nil || err.Error() != io.ErrNoProgress.Error() || stderr.Len() > 0 {
			t.Errorf("got %v and %q", err, &stderr)
		}
		return nil
	})
}

func TestTheInputOfAStoppedCommandNeverLooksComplete(t *testing.T) {
	var stderr bytes.Buffer
	cmd := script("stubborn; pid; cat; err committed")
	cmd.Stderr, cmd.WaitDelay = &stderr, 200*time.Millisecond
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			defer p.Stop()
			_, err := p.ReadLine(co)
			return errors.Join(err, p.Write(co, []byte("half")))
		})
	})
	if stderr.Len() > 0 {
		t.Errorf("got %q", &stderr)
	}
}

func TestAWriteThatAStopCutsOffIsNotLogged(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, script("hang"), func(p *aioexec.Process) error {
			wantError(t, co.Timeout(10*time.Millisecond, func() error { return p.Write(co, make([]byte, 4<<20)) }), aio.ErrTimeout)
			p.Stop()
			_, err := readLines(co, &p.Output)
			return err
		})
	})
}

func TestStandardErrorIsReadAsItComes(t *testing.T) {
	cmd := script("err early; line; out done; flood")
	cmd.Stderr = aioexec.Separate
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			p.Stderr().SetLineLimit(3)
			_, err := p.Stderr().ReadLine(co)
			wantError(t, err, aioio.ErrTooLong)
			p.Stderr().SetLineLimit(10)
			early, err1 := p.Stderr().ReadLine(co)
			err2 := p.Write(co, []byte("go on\n"))
			done, err3 := p.ReadLine(co)
			if early != "early" || done != "done" {
				t.Errorf("got %q and %q", early, done)
			}
			return errors.Join(err1, err2, err3)
		})
	})
}

func TestMergedKeepsTheOrder(t *testing.T) {
	cmd := script("out a; err b; out c")
	cmd.Stderr = aioexec.Merged
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			lines, err := readLines(co, &p.Output)
			if !slices.Equal(lines, []string{"a", "b", "c"}) {
				t.Errorf("got %q", lines)
			}
			return err
		})
	})
}

func TestStandardErrorIsOnlyReadWhenAskedFor(t *testing.T) {
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, script("flood; out done"), func(p *aioexec.Process) error {
			if _, err := p.Stderr().ReadLine(co); err == nil || !strings.Contains(err.Error(), "aioexec.Separate") {
				t.Errorf("got %v", err)
			}
			_, err := p.ReadLine(co)
			return err
		})
	})
	cmd := script("exit 0")
	cmd.Stderr = aioexec.Separate
	if err := result(t, cmd); err == nil || !strings.Contains(err.Error(), "only with Stream") || cmd.Process != nil {
		t.Errorf("got %v", err)
	}
}

func TestWaitDelayTakesNothingFromASlowBody(t *testing.T) {
	cmd := script("out a; out b")
	cmd.WaitDelay = 200 * time.Millisecond
	run(t, func(co *aio.Co) error {
		return aioexec.Stream(co, cmd, func(p *aioexec.Process) error {
			awaitExit(co, cmd)
			co.Sleep(600 * time.Millisecond) // the slowness that is under test
			lines, err := readLines(co, &p.Output)
			if !slices.Equal(lines, []string{"a", "b"}) {
				t.Errorf("got %q", lines)
			}
			return err
		})
	})
}

func TestAProcessIsClosedOnceBodyHasEnded(t *testing.T) {
	run(t, func(co *aio.Co) error {
		var kept *aioexec.Process
		err := aioexec.Stream(co, script("out unread"), func(p *aioexec.Process) error { kept = p; return nil })
		_, readErr := kept.ReadLine(co)
		wantError(t, readErr, os.ErrClosed)
		wantError(t, kept.Write(co, []byte("late")), os.ErrClosed)
		kept.CloseInput()
		kept.Stop()
		return err
	})
}

func TestAFaultFailsTheStartTheWriteOrTheRead(t *testing.T) {
	fault := errors.New("fault")
	for nth := range 3 {
		asked := 0
		option := observe.Option(observe.Observer{Fault: func(observe.Task) error {
			if asked++; asked == nth+1 {
				return fault
			}
			return nil
		}}).(aio.Option)
		wantError(t, aio.Run(t.Context(), func(co *aio.Co) error {
			return aioexec.Stream(co, script("cat"), func(p *aioexec.Process) error {
				err := p.Write(co, []byte("x\n"))
				if err == nil {
					_, err = p.ReadLine(co)
				}
				return err
			})
		}, option), fault)
	}
}
