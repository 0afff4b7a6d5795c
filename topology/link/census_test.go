package link

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCensusListsSilentWorkersAndBlamesAHungBrokerFirst(t *testing.T) {
	t.Parallel()
	config := startBroker(t, withJetStream).config()
	first, second := joined(t, config), joined(t, config)
	eventually(t, "each has the other, and hears itself", func() bool {
		a, b := first.Census(), second.Census()
		return len(a.Workers) == 2 && len(b.Workers) == 2 && a.Reached && !a.Workers[1].Silent
	})
	require.Equal(t, processName(), first.Census().Workers[1].Name)

	// The broker hangs at the worst moment: just after this worker's echo, and just before the other's announcement.
	hung := time.Now()
	m := members{bus: first.bus, echoed: hung, others: map[string]member{"other": {Joined: true, heard: hung.Add(-renewEvery)}}}
	for now := hung; now.Before(hung.Add(time.Minute)); now = now.Add(100 * time.Millisecond) {
		census := m.census(now)
		require.False(t, census.Reached && census.Workers[1].Silent)
	}
	require.True(t, m.census(hung.Add(leaseTime)).Workers[1].Silent)
}
