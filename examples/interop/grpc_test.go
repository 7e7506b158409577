package interop

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aio-go/aio"
	"github.com/aio-go/aio/aiosql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
)

// echo answers each number with itself, from tasks of a loop of its own.
type echo struct {
	pb.UnimplementedTestServiceServer
	loop    *aio.Loop
	serving atomic.Int32
	stalled chan time.Time // gets the deadline that a Call of EmptyCall is shown
}

func (e *echo) serve(ctx context.Context, fn func(*aio.Co) error) error {
	e.serving.Add(1)
	defer e.serving.Add(-1)
	return status.FromContextError(e.loop.Do(ctx, fn)).Err()
}

func (e *echo) UnaryCall(ctx context.Context, r *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	return &pb.SimpleResponse{Payload: r.Payload}, e.serve(ctx, func(co *aio.Co) error { co.Yield(); return nil })
}

func (e *echo) FullDuplexCall(stream pb.TestService_FullDuplexCallServer) error {
	return e.serve(stream.Context(), func(co *aio.Co) error {
		for {
			r, err := aio.Call(co, func(context.Context) (*pb.StreamingOutputCallRequest, error) { return stream.Recv() })
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = co.Call(func(context.Context) error { return stream.Send(&pb.StreamingOutputCallResponse{Payload: r.Payload}) })
			}
			if err != nil {
				return err
			}
		}
	})
}

// EmptyCall never answers.
func (e *echo) EmptyCall(ctx context.Context, _ *pb.Empty) (*pb.Empty, error) {
	return nil, e.serve(ctx, func(co *aio.Co) error {
		return co.Call(func(ctx context.Context) error {
			deadline, _ := ctx.Deadline()
			e.stalled <- deadline
			<-ctx.Done()
			return ctx.Err()
		})
	})
}

func startEcho(t *testing.T) (*echo, pb.TestServiceClient) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	e := &echo{loop: aio.Start(context.Background(), strict(t)), stalled: make(chan time.Time, 1)}
	server := grpc.NewServer()
	pb.RegisterTestServiceServer(server, e)
	go func() { _ = server.Serve(listener) }()
	conn, err := grpc.NewClient("passthrough:///"+listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	t.Cleanup(func() {
		eventually(t, "every call has ended on the server", func() bool { return e.serving.Load() == 0 })
		check(t, conn.Close())
		server.GracefulStop()
		check(t, e.loop.Stop())
	})
	return e, pb.NewTestServiceClient(conn)
}

func payload(n int) *pb.Payload { return &pb.Payload{Type: pb.PayloadType(n)} }

func TestUnaryRepliesGoToTheirOwnCaller(t *testing.T) {
	_, client := startEcho(t)
	op := func(co *aio.Co, id int) error {
		reply, err := aio.Call(co, func(ctx context.Context) (*pb.SimpleResponse, error) {
			return client.UnaryCall(ctx, &pb.SimpleRequest{Payload: payload(id)})
		})
		if err != nil {
			return err
		}
		return wrongReply(int(reply.Payload.Type), id)
	}
	underTimeouts(t, 2000, op)
	stopsCleanly(t, 150, op)
}

// converse never closes its stream: the end of the scope does.
func converse(co *aio.Co, client pb.TestServiceClient, id int, use func(reply int) error) error {
	return co.Timeout(time.Minute, func() error {
		stream, err := aio.Call(co, func(ctx context.Context) (pb.TestService_FullDuplexCallClient, error) {
			return client.FullDuplexCall(ctx)
		})
		if err != nil {
			return err
		}
		return writeParts(co, func() error {
			err := co.Call(func(context.Context) error { return stream.Send(&pb.StreamingOutputCallRequest{Payload: payload(id)}) })
			if err != nil {
				return err
			}
			reply, err := aio.Call(co, func(context.Context) (*pb.StreamingOutputCallResponse, error) { return stream.Recv() })
			if err != nil {
				return err
			}
			return use(int(reply.Payload.Type))
		})
	})
}

func TestAStreamLivesAsLongAsItsScope(t *testing.T) {
	_, client := startEcho(t)
	op := func(co *aio.Co, id int) error {
		return converse(co, client, id, func(reply int) error { return wrongReply(reply, id) })
	}
	underTimeouts(t, 2000, op)
	stopsCleanly(t, 150, op)
}

func TestAStreamFeedsATransaction(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *sql.DB) {
		_, client := startEcho(t)
		isAtomic(t, db, true, func(co *aio.Co, id int) error {
			return aiosql.Tx(co, db, nil, func(tx *sql.Tx) error {
				return converse(co, client, id, func(reply int) error { return exec(co, tx, insert, reply) })
			})
		})
	})
}

func stall(client pb.TestServiceClient) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := client.EmptyCall(ctx, &pb.Empty{})
		return err
	}
}

func TestATimeoutReachesTheServersCalls(t *testing.T) {
	e, client := startEcho(t)
	run(t, func(co *aio.Co) error {
		task := co.Go(func(co *aio.Co) error {
			return co.Timeout(time.Hour, func() error { return co.Call(stall(client)) })
		})
		if deadline, _ := aio.Recv(co, e.stalled); time.Until(deadline).Round(10*time.Minute) != time.Hour {
			t.Errorf("the server's deadline is in %v, want an hour", time.Until(deadline))
		}
		return co.CancelAndWait(task)
	})
}

func TestTheStatusOfAnInterruptedCallIsAttachedToTheTimeout(t *testing.T) {
	_, client := startEcho(t)
	run(t, func(co *aio.Co) error {
		err := co.TimeoutAt(time.Now().Add(time.Millisecond), func(*aio.Deadline) error { return co.Call(stall(client)) })
		if !errors.Is(err, aio.ErrTimeout) || status.Code(err) != codes.DeadlineExceeded {
			t.Errorf("error = %v, with code %v", err, status.Code(err))
		}
		return nil
	})
}
