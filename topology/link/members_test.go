package link

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFingerprintIsCheckedAgainstTheWorkersThatDecide(t *testing.T) {
	ours, theirs := Fingerprint{"model": "1", "sources": "1"}, Fingerprint{"model": "2", "sources": "1", "rules": "1"}
	for name, c := range map[string]struct {
		others []member
		passes bool
	}{
		"alone":                     {nil, true},
		"like those that run":       {[]member{{ID: "z", Joined: true, Fingerprint: ours}, {ID: "a", Fingerprint: theirs}}, true},
		"unlike those that run":     {[]member{{ID: "z", Joined: true, Fingerprint: theirs}, {ID: "a", Fingerprint: ours}}, false},
		"like one, during a reload": {[]member{{ID: "a", Joined: true, Fingerprint: theirs}, {ID: "z", Joined: true, Fingerprint: ours}}, true},
		"the first of two to start": {[]member{{ID: "z", Fingerprint: theirs}}, true},
		"the last of two to start":  {[]member{{ID: "a", Fingerprint: theirs}}, false},
	} {
		m := members{self: member{ID: "m", Fingerprint: ours}, others: map[string]member{}}
		for _, other := range c.others {
			m.others[other.ID] = other
		}
		if c.passes {
			require.NoError(t, m.check(), name)
		} else {
			require.ErrorIs(t, m.check(), ErrMismatch, name)
			require.ErrorContains(t, m.check(), "in its model and rules:", name)
		}
	}
}

func TestOnlyLiveWorkersOfAStageCount(t *testing.T) {
	now, infer := time.Now(), []string{"infer"}
	m := members{others: map[string]member{
		"live":     {Joined: true, Stages: infer, heard: now.Add(giveUp)},
		"silent":   {Joined: true, Stages: infer, heard: now.Add(-leaseTime)},
		"starting": {Stages: infer, heard: now},
		"other":    {Joined: true, Stages: []string{"sinks"}, heard: now},
	}}
	require.Equal(t, 2, m.running("infer"))
}

func TestStrangerIsRefusedUntilTheOthersReload(t *testing.T) {
	t.Parallel()
	config := startBroker(t, withJetStream).config()
	config.Fingerprint = Fingerprint{"sources": "old"}
	running := joined(t, config)

	config.Fingerprint = Fingerprint{"sources": "new"}
	eventually(t, "the running worker answers in time", func() bool {
		stranger, err := Join(bounded(t), config)
		if err == nil {
			stranger.Close()
			return false
		}
		require.ErrorIs(t, err, ErrMismatch)
		return true
	})
	running.SetFingerprint(config.Fingerprint)
	require.NoError(t, running.conn.Flush())
	newcomer := joined(t, config)
	eventually(t, "each knows the other", func() bool {
		return running.members.running("infer") == 2 && newcomer.members.running("infer") == 2
	})
}
