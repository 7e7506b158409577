package aio

import (
	"context"
	"log/slog"
	"runtime"
	"time"

	"github.com/aio-go/aio/internal/failure"
	"github.com/aio-go/aio/internal/observe"
	"github.com/aio-go/aio/internal/sched"
)

// An Option changes how a loop runs.
type Option func(*settings)

type settings struct {
	logger    *slog.Logger // nil means slog.Default
	grace     time.Duration
	debug     bool
	observers []observe.Observer
}

// WithLogger sends the loop's reports to logger instead of [slog.Default].
func WithLogger(logger *slog.Logger) Option {
	return func(s *settings) { s.logger = logger }
}

// WithGrace sets how long shutdown waits before it names the tasks that remain
// and cancels them again. The default is five seconds.
func WithGrace(d time.Duration) Option {
	return func(s *settings) { s.grace = d }
}

// WithDebug makes it a panic to use the loop's tasks, futures, groups or wait
// queues from another goroutine. On the loop's own goroutines it turns on
// [runtime/debug.SetPanicOnFault], by which it knows them.
func WithDebug() Option {
	return func(s *settings) { s.debug = true }
}

// Run runs main as the first task of a new loop, and returns when every task has
// ended. The end of ctx cancels main; the end of main cancels the other tasks.
//
// The error is main's, joined with every failure that nothing else has returned.
// [IsOnly] tells whether it is more than main's cancellation.
//
// A panic in main, in a task started with [Co.Go] or in a callback shuts the loop
// down, and is then raised here as a [*PanicError].
func Run(ctx context.Context, main func(*Co) error, opts ...Option) error {
	return newLoop(ctx, main, opts).run()
}

// Start runs a loop in the background, for use with [Do], until ctx ends or
// [Loop.Stop] is called. A panic that Run would raise ends the program, as one on
// any goroutine does.
func Start(ctx context.Context, opts ...Option) *Loop {
	l := newLoop(ctx, func(co *Co) error {
		new(WaitQueue).Wait(co, nil)
		return nil
	}, opts)
	l.exposed, l.shutdown.background = true, true
	go l.run() //nolint:errcheck // Stop returns the error
	return l
}

// Stop shuts the loop down as the end of its ctx would, waits until it has ended,
// and returns what [Run] returns. For a loop made by [Start], being stopped is not
// an error. Any goroutine may call Stop, except the loop's own tasks.
func (l *Loop) Stop() error {
	l.verifyOutside()
	l.sched.Post(sched.Func(func() { l.stop(ErrStopped) }))
	<-l.ended
	return l.err
}

func newLoop(ctx context.Context, main func(*Co) error, opts []Option) *Loop {
	l := &Loop{ended: make(chan struct{}), settings: settings{grace: 5 * time.Second}}
	for _, opt := range opts {
		opt(&l.settings)
	}
	l.sched.Init(ctx, sched.Func(func() { l.stop(failure.OfContext(ctx)) }))
	l.tenure.Init()
	l.ledger.Report = l.reportUnread
	l.attachObservers()
	l.values.from = ctx
	l.values.deadline, _ = ctx.Deadline()
	l.main = &newPlainTask(main).co
	l.main.values = &l.values
	l.main.notes.Store(&notes{name: "main"})
	l.launch(l.main, nil)
	return l
}

// run starts the loop on a goroutine of its own, because coroutines cannot be
// made on one that is locked to a thread. The caller stays to attend the scheduler,
// so that needs no goroutine that could outlive Run.
func (l *Loop) run() error {
	go l.drive()
	l.sched.Attend(l.ended, l.tenure.Ticks(), l.tick)
	l.tenure.Stop()
	if l.shutdown.panic != nil {
		panic(l.shutdown.panic)
	}
	if l.shutdown.goexit {
		runtime.Goexit()
	}
	return l.err
}
