package failure_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/aio-go/aio/internal/failure"
)

type opaque struct{ error }

func (o opaque) Unwrap() error { return o.error }

func TestWhichTreesSayNothingButCancelled(t *testing.T) {
	cancelled, echo, other := failure.ErrCancelled, io.EOF, errors.New("other")
	for _, c := range []struct {
		err  error
		want bool
	}{
		{cancelled, true},
		{fmt.Errorf("step: %w", cancelled), true},
		{errors.Join(cancelled, fmt.Errorf("step: %w", echo)), true},
		{failure.Cancelled(other, nil, nil), true},
		{failure.Cancelled(nil, other, nil), false},
		{failure.Join(cancelled, other), false},
		{failure.ErrTimeout, false},
		{opaque{cancelled}, false},
	} {
		if got := failure.NothingBut[opaque](c.err, echo); got != c.want {
			t.Errorf("%q: got %v", c.err, got)
		}
	}
}

func TestLedgerReportsEachUnreadFailureOnce(t *testing.T) {
	var reported []string
	ledger := failure.Ledger{Report: func(who string, err error) error {
		reported = append(reported, who)
		return err
	}}
	handle := &reported
	ledger.Strike(failure.Track(&ledger, handle, "read", io.EOF))
	failure.Track(&ledger, handle, "unread", io.ErrClosedPipe)
	ledger.Lose("lost", io.ErrShortWrite)
	ledger.Close()
	got := fmt.Sprint(ledger.Close(), reported)
	if want := "[short write io: read/write on closed pipe] [lost unread]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
