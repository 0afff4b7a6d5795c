package link

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"mien/codecs"
)

func memoryStore(size string) string {
	return "jetstream {store_dir: STORE, max_memory_store: " + size + "}\n"
}

// account configures a broker whose one account has these settings, and whose one user has those.
func account(settings, user string) string {
	return withJetStream + fmt.Sprintf("accounts {A {%s\nusers: [{user: u, password: p\n%s}]}}\nno_auth_user: u", settings, user)
}

func accountLimits(limits string) string { return account("jetstream {"+limits+"}", "") }

func leafOf(hub string) string {
	return fmt.Sprintf("\nleafnodes {remotes: [{url: \"nats://%s\"}]}", hub)
}

func TestPipelineWorksWithinTheBrokersLimits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		configuration string
		queueMiB      int64
	}{
		"none":                    {withJetStream, 128},
		"600 MB of memory store":  {memoryStore("600MB"), 32},
		"the least memory store":  {memoryStore("6MB"), 1},
		"max_memory":              {accountLimits("max_memory: 100MB"), 8},
		"max_bytes_required":      {accountLimits("max_bytes_required: true"), 128},
		"memory_max_stream_bytes": {accountLimits("memory_max_stream_bytes: 10MB"), 4},
		"max_streams":             {accountLimits("max_streams: 6, max_consumers: 16"), 128},
		"max_ack_pending":         {accountLimits("max_ack_pending: 1"), 128},
		"max_request_batch":       {"jetstream {store_dir: STORE, max_memory_store: 1GB, limits {max_request_batch: 2, max_ack_pending: 1}}", 128},
		"max_payload":             {withJetStream + "max_payload: 64KB", 128},
		"a domain of its own":     {"jetstream {store_dir: STORE, max_memory_store: 1GB, domain: edge}", 128},
		"the permissions that are advised": {account("jetstream: enabled", `permissions {
			publish: ["mien.p.>", "_INBOX.>", "$JS.>", "$KV.>"], subscribe: ["mien.p.>", "_INBOX.>"]}`), 128},
	} {
		t.Run(name, func(t *testing.T) {
			b := startBroker(t, c.configuration)
			worker := joined(t, b.pipeline("p"))
			carries(t, worker)
			startJob(t, worker, folderClaim).finish()
			for _, stage := range fiveQueues {
				require.Equal(t, c.queueMiB<<20, b.streamInfo("mien_p_"+stage).Config.MaxBytes, stage)
			}
		})
	}
}

func TestJoinStopsWithTheCauseAndTheRemedy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ configuration, says string }{
		"no JetStream":          {"", "start it with -js"},
		"none for the account":  {account("", ""), "no JetStream for this account"},
		"too little memory":     {memoryStore("5MB"), "6 streams of at least 1 MiB.*max_memory_store.*insufficient memory"},
		"no memory for account": {accountLimits("max_memory: 0"), "max_memory"},
		"tiny streams":          {accountLimits("memory_max_stream_bytes: 1KB"), "memory_max_stream_bytes.*exceeds account limit"},
		"max_streams":           {accountLimits("max_streams: 5"), "max_streams.*maximum number of streams"},
		"permissions":           {account("jetstream: enabled", `permissions {publish {deny: "$JS.API.STREAM.CREATE.>"}}`), `let its user publish.*Permissions Violation.*STREAM.CREATE`},
		"a password":            {withJetStream + "authorization {user: u, password: p}", "nats_credentials.*Authorization Violation"},
		"a limit with no name":  {"jetstream {store_dir: STORE, limits {duplicate_window: 1s}}", "the limit.*duplicates window"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Join(bounded(t), startBroker(t, c.configuration).pipeline("p"))
			require.Error(t, err)
			require.Regexp(t, c.says, err.Error())
		})
	}
}

func TestAnotherStreamInTheWayIsNamed(t *testing.T) {
	t.Parallel()
	for says, stream := range map[string]jetstream.StreamConfig{
		"subjects overlap":           {Name: "all", Subjects: []string{"mien.>"}},
		"does not take mien.p.infer": {Name: "mien_p_infer", Subjects: []string{"other"}},
	} {
		b := startBroker(t, withJetStream)
		_, err := b.client().CreateStream(t.Context(), stream)
		require.NoError(t, err)
		_, err = Join(bounded(t), b.config())
		require.ErrorContains(t, err, says)
	}
}

func TestWorkersThatStartTogetherLeaveRoomForMorePipelines(t *testing.T) {
	t.Parallel()
	b := startBroker(t, memoryStore("600MB"))
	var group errgroup.Group
	for range 6 {
		group.Go(func() error {
			c, err := Join(bounded(t), b.pipeline("p"))
			if err == nil {
				c.Close()
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	for _, name := range []string{"p", "second", "third"} {
		carries(t, joined(t, b.pipeline(name)))
	}
}

// The first release made queues of 128 MiB until the store was full, and then a bucket with no limit.
func TestStreamsOfTheFirstReleaseAreUsed(t *testing.T) {
	t.Parallel()
	for store, c := range map[string]struct {
		made     int
		queueMiB int64
	}{"700MB": {5, 128}, "600MB": {4, 32}} {
		b := startBroker(t, memoryStore(store))
		js := b.client()
		for _, stage := range fiveQueues[:c.made] {
			_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{
				Name: "mien_p_" + stage, Subjects: []string{"mien.p." + stage, "mien.p." + stage + ".*"},
				Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage,
				Discard: jetstream.DiscardNew, MaxBytes: 128 << 20, MaxAge: time.Minute,
			})
			require.NoError(t, err)
		}
		if c.made == len(fiveQueues) {
			_, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{
				Bucket: "mien_p_owners", TTL: 5 * time.Second, Storage: jetstream.MemoryStorage,
			})
			require.NoError(t, err)
		}
		_, err := js.Publish(t.Context(), "mien.p.describe", []byte("waiting"))
		require.NoError(t, err)

		worker := joined(t, b.pipeline("p"))
		carries(t, worker)
		startJob(t, worker, folderClaim).finish()
		info := b.streamInfo("mien_p_describe")
		require.Equal(t, c.queueMiB<<20, info.Config.MaxBytes)
		require.EqualValues(t, 1, info.State.Msgs)
	}
}

func TestLoneLeafNodeTakesOneReplica(t *testing.T) {
	t.Parallel()
	address := freeAddress(t)
	startBroker(t, fmt.Sprintf("leafnodes {listen: %q}", address))
	leaf := startBroker(t, withJetStream+"server_name: leaf"+leafOf(address))
	worker := joined(t, leaf.pipeline("p"))
	require.NotEmpty(t, worker.conn.ConnectedClusterName())
	carries(t, worker)
	require.Equal(t, 1, leaf.streamInfo("mien_p_infer").Config.Replicas)
}

func TestJetStreamInAnotherDomainIsNamed(t *testing.T) {
	t.Parallel()
	address := freeAddress(t)
	startBroker(t, fmt.Sprintf("jetstream {store_dir: STORE, domain: hub}\nleafnodes {listen: %q}", address))
	leaf := startBroker(t, "server_name: leaf"+leafOf(address))
	eventually(t, "the leaf has its hub", func() bool { return leaf.NumLeafNodes() == 1 })
	_, err := Join(bounded(t), leaf.config())
	require.ErrorContains(t, err, "another domain")
}

func TestClusterGivesAsManyReplicasAsItHasServers(t *testing.T) {
	t.Parallel()
	routes := []string{freeAddress(t), freeAddress(t)}
	b := startPeer(t, withJetStream, routes[0], routes)
	startPeer(t, withJetStream, routes[1], routes)
	config := b.config()
	config.patience = 2 * time.Second
	worker := joined(t, config)
	carries(t, worker)
	require.Equal(t, 2, b.streamInfo("mien_p_infer").Config.Replicas)

	startPeer(t, withJetStream, freeAddress(t), routes)
	eventually(t, "the streams have a third replica", func() bool {
		worker.askForRepair() // as it does each minute
		return b.streamInfo("mien_p_infer").Config.Replicas == 3 && b.streamInfo("KV_mien_p_owners").Config.Replicas == 3
	})
}

func TestClusterWithLittleMemory(t *testing.T) {
	t.Parallel()
	var b *testBroker
	routes := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	for _, route := range routes {
		b = startPeer(t, memoryStore("600MB"), route, routes)
	}
	config := b.pipeline("p")
	config.patience = 0
	carries(t, joined(t, config))
	for _, stage := range fiveQueues {
		stream := b.streamInfo("mien_p_" + stage).Config
		require.Equal(t, 3, stream.Replicas)
		require.LessOrEqual(t, stream.MaxBytes, int64(32<<20), stage)
	}
}

func TestTooFewConsumersIsWatched(t *testing.T) {
	t.Parallel()
	worker := joined(t, startBroker(t, accountLimits("max_consumers: 1")).pipeline("p"))
	worker.Receive(t.Context(), Queue{"temporal", "0"})
	worker.Receive(t.Context(), Queue{"temporal", "1"})
	require.ErrorContains(t, worker.Watch(bounded(t)), "raise max_consumers to 16")
}

func TestForbiddenSubjectStopsTheSender(t *testing.T) {
	t.Parallel()
	b := startBroker(t, account("jetstream: enabled", `permissions {publish {deny: "mien.p.infer"}}`))
	err := joined(t, b.config()).Send(bounded(t), inferQueue, []*codecs.Frame{noisyFrame(1, 0)})
	require.ErrorContains(t, err, `Permissions Violation for Publish to "mien.p.infer"`)
}

func TestBrokerThatComesBackUnusableIsWatched(t *testing.T) {
	t.Parallel()
	for says, configuration := range map[string]string{
		"start it with -js":       "",
		"too little memory store": memoryStore("1MB"),
		"Authorization Violation": withJetStream + "authorization {user: u, password: p}",
	} {
		t.Run(says, func(t *testing.T) {
			b := startBroker(t, withJetStream)
			config := b.config()
			config.patience = time.Second
			worker := joined(t, config)
			b.restart(configuration)
			fault := worker.Watch(bounded(t))
			require.ErrorContains(t, fault, says)
			require.Equal(t, fault, worker.Send(t.Context(), inferQueue, []*codecs.Frame{noisyFrame(1, 0)}))
			require.ErrorIs(t, tryToHold(t, worker, folderClaim), ErrLost)
		})
	}
}

func TestFaceBeyondMaxPayloadStopsTheWorker(t *testing.T) {
	t.Parallel()
	worker := joined(t, startBroker(t, withJetStream+"max_payload: 16KB").config())
	err := worker.Send(bounded(t), inferQueue, []*codecs.Frame{noisyFrame(1, 2)})
	require.ErrorIs(t, err, codecs.ErrTooLarge)
	require.ErrorContains(t, err, "max_payload of 16384 bytes is too low; raise it")
	ended, end := context.WithCancel(t.Context())
	end()
	for range 20 {
		require.Equal(t, err, worker.Watch(ended), "also once the failed call has ended the process's work")
	}
}

func TestSenderThatWaitsPacksAgainForALowerMaxPayload(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	worker := joined(t, b.patient())
	full := b.streamInfo("mien_p_infer").Config
	full.MaxBytes = 1
	_, err := b.client().UpdateStream(t.Context(), full)
	require.NoError(t, err)

	before := worker.conn.Stats().OutBytes
	sent := make(chan error, 1)
	go func() { sent <- worker.Send(bounded(t), inferQueue, []*codecs.Frame{noisyFrame(1, 20)}) }()
	eventually(t, "a large message is tried", func() bool { return worker.conn.Stats().OutBytes > before+500_000 })
	b.restart(withJetStream + "max_payload: 64KB")
	require.NoError(t, next(t, sent))
	require.GreaterOrEqual(t, b.streamInfo("mien_p_infer").State.Msgs, uint64(20))
}

// A server does not tell its clients of a limit that a reload lowers. It hangs up on one that goes beyond it.
func TestMaxPayloadLoweredByAReloadStopsTheWorker(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	worker := joined(t, b.config())
	b.write(withJetStream + "max_payload: 64KB")
	require.NoError(t, b.Reload())
	if err := worker.Send(bounded(t), inferQueue, []*codecs.Frame{noisyFrame(1, 20)}); err != nil {
		require.Regexp(t, "start this worker again.*Maximum Payload", err.Error())
	} else { // The hang-up overtook its reason, and the new connection has the new limit.
		require.EqualValues(t, 64<<10, worker.conn.MaxPayload())
	}
	carries(t, joined(t, b.config()))
}

func TestJoinWaitsForABrokerBehindAProxy(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	b.stop()
	proxy, err := net.Listen("tcp", b.address)
	require.NoError(t, err)
	config := b.config()
	result := make(chan error, 1)
	go func() {
		c, err := Join(bounded(t), config)
		if err == nil {
			c.Close()
		}
		result <- err
	}()
	conn, err := proxy.Accept()
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	require.NoError(t, proxy.Close())
	b.start(withJetStream)
	require.NoError(t, next(t, result))
}

func TestOnlyAnUnbrokenStreakLasts(t *testing.T) {
	var s streak
	at := func(seconds int) bool { return s.extend(time.Unix(int64(seconds), 0)) >= usualPatience }
	require.False(t, at(0), "as the broker stops")
	require.False(t, at(60), "as it starts")
	require.False(t, at(66))
	require.True(t, at(70))
}
