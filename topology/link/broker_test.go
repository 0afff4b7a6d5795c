package link

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"mien/codecs"
)

// giveUp only keeps a broken test from hanging.
const giveUp = time.Minute

var fiveQueues = []string{"landmarks", "describe", "infer", "temporal", "sinks"}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(giveUp); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func next[T any](t *testing.T, channel <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(giveUp):
		require.FailNow(t, "nothing came")
	}
	return value
}

// bounded returns a context that ends with the test, or when the test hangs.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), giveUp)
	t.Cleanup(cancel)
	return ctx
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// testBroker is a real NATS server in this process, on loopback.
type testBroker struct {
	*server.Server
	t            *testing.T
	address, dir string
}

// withJetStream is the configuration of a broker with room for everything.
const withJetStream = "jetstream {store_dir: STORE, max_memory_store: 4GB, max_file_store: 4GB}\n"

// startBroker starts a server with a configuration, in which STORE stands for a temporary folder.
func startBroker(t *testing.T, configuration string) *testBroker {
	b := &testBroker{t: t, address: "127.0.0.1:-1", dir: t.TempDir()}
	b.start(configuration)
	t.Cleanup(b.stop)
	return b
}

func (b *testBroker) write(configuration string) (path string) {
	path = filepath.Join(b.dir, "nats.conf")
	text := strings.ReplaceAll(configuration, "STORE", fmt.Sprintf("%q", b.dir))
	require.NoError(b.t, os.WriteFile(path, fmt.Appendf(nil, "listen: %q\n%s", b.address, text), 0o600))
	return path
}

func (b *testBroker) start(configuration string) {
	options, err := server.ProcessConfigFile(b.write(configuration))
	require.NoError(b.t, err)
	options.NoSigs = true
	options.NoLog = true
	b.Server, err = server.NewServer(options)
	require.NoError(b.t, err)
	b.Start()
	require.True(b.t, b.ReadyForConnections(giveUp))
	b.address = b.Addr().String()
}

func (b *testBroker) stop() {
	b.Shutdown()
	b.WaitForShutdown()
}

func (b *testBroker) restart(configuration string) {
	b.stop()
	b.start(configuration)
}

// startPeer starts a server of a cluster, which listens for its peers at own.
func startPeer(t *testing.T, jetStream, own string, routes []string) *testBroker {
	return startBroker(t, fmt.Sprintf(`%s
		server_name: %q
		cluster {name: c, listen: %[2]q, routes: ["nats://%s"]}`, jetStream, own, strings.Join(routes, `", "nats://`)))
}

// config returns a worker's configuration, with one queue and little patience for refusals.
func (b *testBroker) config() Config {
	return Config{
		Pipeline:    "p",
		URLs:        "nats://" + b.address,
		Queues:      []string{"infer"},
		Stages:      []string{"infer"},
		Reconnected: func() {},
		Refused:     func(string) {},
		Log:         slog.New(slog.NewTextHandler(b.t.Output(), nil)),
		patience:    200 * time.Millisecond,
	}
}

// patient is config with the usual patience, for a test in which the broker restarts and must be waited for.
func (b *testBroker) patient() Config {
	config := b.config()
	config.patience = 0
	return config
}

// pipeline is config with all the queues of a pipeline.
func (b *testBroker) pipeline(name string) Config {
	config := b.config()
	config.Pipeline = name
	config.Queues = fiveQueues
	return config
}

func joined(t *testing.T, config Config) *Cluster {
	t.Helper()
	c, err := Join(bounded(t), config)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

// client connects as someone other than Mien.
func (b *testBroker) client() jetstream.JetStream {
	conn, err := nats.Connect(b.address)
	require.NoError(b.t, err)
	b.t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(b.t, err)
	return js
}

func (b *testBroker) streamInfo(name string) (info *jetstream.StreamInfo) {
	js := b.client()
	eventually(b.t, "the broker tells of "+name, func() bool {
		stream, err := js.Stream(b.t.Context(), name)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err == nil
	})
	return info
}

// noisyFrame returns a frame whose faces take 42 kB each, and cannot be compressed.
func noisyFrame(seq int64, faces int) *codecs.Frame {
	f := &codecs.Frame{Envelope: codecs.Envelope{Run: "r", Stream: "s", Seq: seq}}
	noise := rand.NewChaCha8([32]byte{byte(seq)})
	for i := range faces {
		patch := &codecs.Patch{Grey: codecs.NewPlane(192, 192)}
		_, _ = noise.Read(patch.Grey.Pix)
		mesh := codecs.Mesh{Floats: make([]float32, 3*codecs.MeshPoints)}
		f.Faces = append(f.Faces, codecs.Face{Track: int64(i), Mesh: mesh, Patch: patch})
	}
	return f
}

var inferQueue = Queue{Stage: "infer"}

// carries checks that a frame of 30 faces, which is more than one message, crosses a queue whole.
func carries(t *testing.T, c *Cluster) {
	t.Helper()
	ctx, stop := context.WithCancel(bounded(t))
	defer stop()
	deliveries := c.Receive(ctx, inferQueue)
	sent := make(chan error, 1)
	go func() { sent <- c.Send(ctx, inferQueue, []*codecs.Frame{noisyFrame(1, 30)}) }()
	var order codecs.Order
	var whole []*codecs.Frame
	for len(whole) == 0 {
		delivery := next(t, deliveries)
		require.NotEmpty(t, delivery.Frames, "%v", context.Cause(c.sound))
		for _, part := range delivery.Frames {
			whole = order.Push(whole, part)
		}
		delivery.Ack()
	}
	require.NoError(t, next(t, sent))
	require.Len(t, whole[0].Faces, 30)
	require.NoError(t, context.Cause(c.sound))
}
