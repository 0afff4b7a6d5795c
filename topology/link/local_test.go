package link

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"mien/codecs"
)

func startLocal(t *testing.T) *Local {
	local, err := NewLocal("test")
	require.NoError(t, err)
	t.Cleanup(local.Close)
	return local
}

func TestLocalKeepsEachSendersOrderAndCopiesNothing(t *testing.T) {
	const senders, each = 4, 500
	local, queue := startLocal(t), Queue{Stage: "stage"}
	sent := make([]codecs.Frame, senders*each)
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				f := &sent[sender*each+i]
				f.Epoch = int64(sender)
				assert.NoError(t, local.Send(t.Context(), queue, []*codecs.Frame{f}))
			}
		})
	}
	sending.Wait() // A receiver that comes late misses nothing.

	ctx, leave := context.WithCancel(t.Context())
	deliveries := local.Receive(ctx, queue)
	var next [senders]int
	for range sent {
		f := (<-deliveries).Frames[0]
		require.Same(t, &sent[int(f.Epoch)*each+next[f.Epoch]], f)
		next[f.Epoch]++
	}
	leave()
	_, open := <-deliveries
	require.False(t, open)
	require.Empty(t, local.handles)
}

func TestAskWaitsForAnAnswerer(t *testing.T) {
	const double Topic[int] = "double"
	bus := startLocal(t).Bus()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	require.ErrorIs(t, double.Ask(stopped, bus, 1, new(int)), context.Canceled)

	var answer int
	var asking sync.WaitGroup
	asking.Go(func() { assert.NoError(t, double.Ask(t.Context(), bus, 21, &answer)) })
	unsubscribe, err := double.Subscribe(bus, func(n int, reply func(any)) { reply(2 * n) })
	require.NoError(t, err)
	defer unsubscribe()
	asking.Wait()
	require.Equal(t, 42, answer)
}
