// Package connect is the little of the Spark Connect protocol that the engine needs.
//
// It takes only the messages from Apache's Go client, which cannot stop a job,
// partition a write or observe one. They are internal to that module, so they
// are made by name, from their text form.
package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
)

// A Server says how to reach a cluster.
type Server struct {
	Host, User, Token string
	TLS               *tls.Config // nil for none
	// Patience is how long a call may go without an answer or a running task.
	Patience time.Duration
}

// A Session has its own settings, views and files on the cluster. It is safe for concurrent use.
type Session struct {
	Server
	conn   *grpc.ClientConn
	id     string
	writes atomic.Int64
}

// Open does not connect until the first call. The caller must close the Session.
func Open(server Server) (*Session, error) {
	transport := insecure.NewCredentials()
	if server.TLS != nil {
		transport = credentials.NewTLS(server.TLS)
	}
	conn, err := grpc.NewClient("passthrough:///"+server.Host, grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	return &Session{Server: server, conn: conn, id: uuid.NewString()}, err
}

// Close stops all of the Session's work on the cluster.
func (s *Session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	// A cluster that misses these ends the session when it has long been idle.
	_ = s.call(ctx, "Interrupt", "interrupt_type: INTERRUPT_TYPE_ALL", nil)
	_ = s.call(ctx, "ReleaseSession", "", nil)
	_ = s.conn.Close()
}

// call sends the request of a method, given its own fields, and passes each response to use, if that is set.
func (s *Session) call(ctx context.Context, method, fields string, use func(message)) error {
	request, response := newMessage(method+"Request"), newMessage(method+"Response")
	fields += fmt.Sprintf(" session_id: %q user_context {user_id: %q} client_type: 'seqdav'", s.id, s.User)
	if err := prototext.Unmarshal([]byte(fields), request.Interface()); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(s.Patience, func() {
		cancel(s.down(fmt.Sprintf("it has run no task for %v: see whether it has workers, or raise spark.timeout", s.Patience)))
	})
	defer stalled.Stop()
	if s.Token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+s.Token)
	}
	stream, err := s.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/spark.connect.SparkConnectService/"+method)
	if err == nil {
		_ = stream.SendMsg(request.Interface()) // RecvMsg has the cause of a failure
	}
	for err == nil {
		if err = stream.RecvMsg(response.Interface()); err == nil && use != nil {
			use(response)
		}
		if method != "ExecutePlan" || !isIdle(response) {
			stalled.Reset(s.Patience)
		}
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return s.explain(ctx, status.Convert(err))
}

// isIdle reports whether a response only says that no task is running.
func isIdle(response message) bool {
	progress := response.child("execution_progress")
	return progress.IsValid() && progress.get("num_inflight_tasks").Int() == 0
}
