package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/aio-go/aio"
)

// ErrNoQueue is wrapped by the error for a shared queue that does not exist.
var ErrNoQueue = errors.New("nothing has been submitted to the queue")

func (q *Queue) openStream(co *aio.Co, create bool) (jetstream.Stream, error) {
	made := false
	stream, err := ask(co, q, briefly, "opening the queue", func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := q.js.Stream(ctx, q.streamName())
		switch {
		case !errors.Is(err, jetstream.ErrStreamNotFound):
			return stream, err
		case !create:
			return nil, fatal{fmt.Errorf("%w %q%s", ErrNoQueue, q.cfg.Name, q.others(ctx))}
		}
		made = true
		return q.js.CreateStream(ctx, jetstream.StreamConfig{
			Name:               q.streamName(),
			Subjects:           []string{q.prefix() + ".>"},
			Storage:            jetstream.FileStorage,
			Replicas:           q.replicas(),
			MaxMsgsPerSubject:  1,
			Discard:            jetstream.DiscardNew, // at a limit, refuse rather than drop old jobs
			AllowDirect:        !q.Shared(),          // which is quicker, but on a cluster may be stale
			AllowAtomicPublish: !q.Shared(),
			Metadata:           map[string]string{formatKey: plainFormat, leaseKey: q.cfg.Lease.String()},
		})
	})
	if err != nil {
		return nil, err
	}
	if made && q.cfg.Name != DefaultName {
		others, _ := ask(co, q, 0, "listing the queues", func(ctx context.Context) (string, error) { return q.others(ctx), nil })
		q.cfg.Warn("made the new queue %q%s", q.cfg.Name, others)
	}
	return stream, checkFormat(stream)
}

func checkFormat(stream jetstream.Stream) error {
	config := stream.CachedInfo().Config
	if found := config.Metadata[formatKey]; found != plainFormat && found != shellFormat {
		return fatal{fmt.Errorf("the stream %s has format %q, and this aiojobs reads only formats %s and %s; use the aiojobs that made it",
			config.Name, found, plainFormat, shellFormat)}
	}
	return nil
}

// others names the other queues on the server, in case this one's name was mistyped.
func (q *Queue) others(ctx context.Context) string {
	var names []string
	for stream := range q.js.StreamNames(ctx).Name() {
		if name, ok := strings.CutPrefix(stream, streamPrefix); ok && name != q.cfg.Name {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; the server also has " + abridge(names)
}

// abridge lists the first few of names.
func abridge(names []string) string {
	const few = 8
	slices.Sort(names)
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

func (q *Queue) replicas() int {
	switch {
	case q.cfg.Replicas > 0:
		return q.cfg.Replicas
	case q.conn.ConnectedClusterName() != "":
		return 3
	}
	return 1
}

// admitShells raises the queue's format. A store's own format does the same for it.
func (q *Queue) admitShells(co *aio.Co) error {
	config := q.stream.CachedInfo().Config
	if !q.Shared() || config.Metadata[formatKey] == shellFormat {
		return nil
	}
	config.Metadata = maps.Clone(config.Metadata)
	config.Metadata[formatKey] = shellFormat
	return tell(co, q, briefly, "raising the queue's format, for --shell", func(ctx context.Context) error {
		_, err := q.js.UpdateStream(ctx, config)
		return err
	})
}
