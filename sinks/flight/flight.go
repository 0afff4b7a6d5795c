// Package flight serves the tables over Arrow Flight.
package flight

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/flight"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"mien/codecs"
	"mien/sinks/access"
	"mien/sinks/live"
	"mien/sinks/results"
)

// maxReaders is how many requests for rows are served at once. Each holds a record.
const maxReaders = 64

// Rows are what a server has to give.
type Rows struct {
	Run codecs.Run
	// Stored, if set, calls each with a table's records. It may leave out the parts that are not wanted.
	Stored func(table codecs.Table, wanted func(results.Part) bool, each func(arrow.Record) error) error
	// Live is nil unless a run is under way. OnMissed is told of the rows that slow clients lose.
	Live     *live.Feed
	OnMissed func(rows int)
}

type server struct {
	flight.BaseFlightServer
	Rows
	readers *semaphore.Weighted
}

// Serve answers clients until stop is called, which gives those that are reading two seconds to finish.
func Serve(address string, policy access.Policy, rows Rows) (at net.Addr, stop func(), err error) {
	listener, err := policy.Listen(address, "h2")
	if err != nil {
		return nil, nil, err
	}
	admit := func(ctx context.Context) error {
		if !policy.Admits(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), "")) {
			return status.Error(codes.Unauthenticated, "send the header authorization: Bearer TOKEN")
		}
		return nil
	}
	g := grpc.NewServer(
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second}), grpc.MaxRecvMsgSize(64<<10), grpc.WaitForHandlers(true),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if err := admit(ctx); err != nil {
				return nil, err
			}
			return next(ctx, request)
		}),
		grpc.StreamInterceptor(func(s any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			if err := admit(stream.Context()); err != nil {
				return err
			}
			return next(s, stream)
		}))
	flight.RegisterFlightServiceServer(g, &server{Rows: rows, readers: semaphore.NewWeighted(maxReaders)})
	var serving sync.WaitGroup
	serving.Go(func() { _ = g.Serve(listener) }) // It returns only when stopped.
	return listener.Addr(), func() {
		defer time.AfterFunc(2*time.Second, g.Stop).Stop()
		g.GracefulStop()
		serving.Wait()
	}, nil
}

func (s *server) ListFlights(_ *flight.Criteria, to flight.FlightService_ListFlightsServer) error {
	for _, table := range codecs.Written(s.Run) {
		info, err := s.GetFlightInfo(to.Context(), &flight.FlightDescriptor{Type: flight.DescriptorPATH, Path: []string{table.Name}})
		if err == nil {
			err = to.Send(info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// GetFlightInfo takes a table's name as the path, or a ticket as the command.
func (s *server) GetFlightInfo(_ context.Context, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	ticket := d.Cmd
	if d.Type == flight.DescriptorPATH {
		ticket, _ = json.Marshal(map[string]string{"table": strings.Join(d.Path, "/")}) // Strings always encode.
	}
	q, err := parseQuery(ticket, s.Run)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return &flight.FlightInfo{
		Schema: flight.SerializeSchema(q.table.Schema(s.Run), memory.DefaultAllocator), FlightDescriptor: d,
		Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: ticket}}}, TotalRecords: -1, TotalBytes: -1,
	}, nil
}

func (s *server) GetSchema(ctx context.Context, d *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	info, err := s.GetFlightInfo(ctx, d)
	return &flight.SchemaResult{Schema: info.GetSchema()}, err
}

func (s *server) DoGet(ticket *flight.Ticket, to flight.FlightService_DoGetServer) error {
	q, err := parseQuery(ticket.Ticket, s.Run)
	switch {
	case err != nil:
		return status.Error(codes.InvalidArgument, err.Error())
	case q.Live && s.Live == nil:
		return status.Error(codes.FailedPrecondition, "no run is under way here, so there are only stored rows")
	case !q.Live && s.Stored == nil:
		return status.Error(codes.FailedPrecondition, `this pipeline has no file sink, so there are only live rows: add "live": true`)
	case !s.readers.TryAcquire(1):
		return status.Errorf(codes.ResourceExhausted, "the limit of %d readers at once is reached", maxReaders)
	}
	defer s.readers.Release(1)
	writer := flight.NewRecordWriter(to, ipc.WithSchema(q.table.Schema(s.Run)))
	defer writer.Close()
	if !q.Live {
		write := func(record arrow.Record) error { return inPieces(record, writer.Write) }
		return s.Stored(q.table, q.covers(), func(record arrow.Record) error { return q.filter(to.Context(), record, write) })
	}
	send := func(record arrow.Record, missed int) error {
		return inPieces(record, func(piece arrow.Record) error {
			metadata := fmt.Appendf(nil, `{"missed": %d}`, missed)
			missed = 0
			return writer.WriteWithAppMetadata(piece, metadata)
		})
	}
	rows := s.Live.Subscribe(q.table, q.Stream, s.OnMissed)
	_ = send(codecs.NewBatch(q.table, s.Run).Empty(), 0) // The client waits for the schema. If it has left, Follow finds out.
	return rows.Follow(to.Context(), send)
}
