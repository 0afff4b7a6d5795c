package link

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
)

func sendFrame(t *testing.T, c *Cluster, to Queue, f *codecs.Frame) {
	require.NoError(t, c.Send(bounded(t), to, []*codecs.Frame{f}))
}

func TestOnlyAMessageWhoseReceiverEndedComesAgain(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	worker := joined(t, b.config())
	slow, dying := Queue{"infer", "slow"}, Queue{"infer", "dying"}
	sendFrame(t, worker, slow, noisyFrame(1, 0))
	inWork := next(t, worker.Receive(t.Context(), slow))

	sendFrame(t, worker, dying, noisyFrame(2, 0))
	sendFrame(t, worker, dying, noisyFrame(3, 0))
	life, die := context.WithCancel(t.Context())
	deliveries := worker.Receive(life, dying)
	done := next(t, deliveries)
	require.Equal(t, 1, done.Behind)
	done.Ack()
	require.EqualValues(t, 3, next(t, deliveries).Frames[0].Seq)
	die()

	again := next(t, joined(t, b.config()).Receive(t.Context(), dying))
	require.EqualValues(t, 3, again.Frames[0].Seq)
	consumer, err := worker.consumer(t.Context(), slow)
	require.NoError(t, err)
	require.EqualValues(t, 1, consumer.CachedInfo().Delivered.Consumer, "the message in work came once")
	again.Ack()
	inWork.Ack()
	eventually(t, "the queue is empty", func() bool { return b.streamInfo("mien_p_infer").State.Msgs == 0 })
}

func TestUnreadableMessageIsDroppedAndCounted(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	var refused atomic.Int64
	config := b.config()
	config.Refused = func(string) { refused.Add(1) }
	worker := joined(t, config)
	for _, message := range []string{"", "\x09of a later release", "\x01damaged"} {
		_, err := worker.js.Publish(t.Context(), "mien.p.infer", []byte(message))
		require.NoError(t, err)
	}
	carries(t, worker)
	eventually(t, "the queue is empty", func() bool { return b.streamInfo("mien_p_infer").State.Msgs == 0 })
	require.EqualValues(t, 3, refused.Load())
}

func TestPoisonFailsItsFramesButResultsAreKept(t *testing.T) {
	t.Parallel()
	worker := joined(t, startBroker(t, withJetStream).config())
	results := noisyFrame(1, 1)
	results.Faces[0].Patch = nil
	for name, c := range map[string]struct {
		frame  *codecs.Frame
		deaths int
		fails  bool
	}{
		"poison":  {noisyFrame(1, 1), maxDeliveries, true},
		"unlucky": {noisyFrame(1, 1), maxDeliveries - 1, false},
		"results": {results, maxDeliveries, false},
	} {
		queue := Queue{"infer", name}
		sendFrame(t, worker, queue, c.frame)
		consumer, err := worker.consumer(t.Context(), queue)
		require.NoError(t, err)
		for range c.deaths {
			message, err := consumer.Next()
			require.NoError(t, err)
			require.NoError(t, message.Nak())
		}
		got := next(t, worker.Receive(t.Context(), queue)).Frames[0]
		require.Equal(t, c.fails, got.Failure != "", name)
		require.Equal(t, c.fails, len(got.Faces) == 0, name)
	}
}

func TestFullQueueIsWaitedOut(t *testing.T) {
	t.Parallel()
	worker := joined(t, startBroker(t, memoryStore("2MB")).config())
	sendFrame(t, worker, inferQueue, noisyFrame(1, 20))
	brief, cancel := context.WithTimeout(t.Context(), 3*worker.config.patience)
	defer cancel()
	require.ErrorIs(t, worker.Send(brief, inferQueue, []*codecs.Frame{noisyFrame(2, 20)}), context.DeadlineExceeded)
	require.NoError(t, worker.Watch(brief))

	next(t, worker.Receive(t.Context(), inferQueue)).Ack()
	sendFrame(t, worker, inferQueue, noisyFrame(2, 20))
}

func TestQueuesComeBackAfterARestart(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	reconnected := make(chan bool, 8)
	config := b.patient()
	config.Reconnected = func() { reconnected <- true }
	worker := joined(t, config)
	_, used := worker.Quiet(t.Context(), inferQueue)
	require.False(t, used)
	deliveries := worker.Receive(t.Context(), inferQueue)

	b.restart(withJetStream)
	sendFrame(t, worker, inferQueue, noisyFrame(7, 1))
	require.EqualValues(t, 7, next(t, deliveries).Frames[0].Seq)
	require.True(t, next(t, reconnected))
	quiet, used := worker.Quiet(t.Context(), inferQueue)
	require.True(t, used)
	require.Less(t, quiet, time.Minute)
}
