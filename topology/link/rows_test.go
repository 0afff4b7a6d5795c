package link

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"mien/codecs"
)

func openedRows(t *testing.T, config Config, pixels bool) *Rows {
	rows, err := OpenRows(config, time.Hour, pixels)
	require.NoError(t, err)
	t.Cleanup(rows.Close)
	return rows
}

func publishBytes(t *testing.T, rows *Rows, id string, size int) error {
	return rows.Publish(bounded(t), "faces", id, map[string]string{"Mien-Run": "r"}, make([]byte, size))
}

func TestRowsFitTheBrokersStore(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		configuration string
		pixels        bool
		storage       jetstream.StorageType
		mib           int64
	}{
		"room":          {withJetStream, false, jetstream.FileStorage, 256},
		"pixels":        {withJetStream, true, jetstream.MemoryStorage, 256},
		"a small disk":  {"jetstream {store_dir: STORE, max_file_store: 100MB}", false, jetstream.FileStorage, 32},
		"no file store": {accountLimits("max_file: 0, max_memory: 100MB"), false, jetstream.MemoryStorage, 32},
	} {
		t.Run(name, func(t *testing.T) {
			b := startBroker(t, c.configuration)
			rows := openedRows(t, b.config(), c.pixels)
			for _, id := range []string{"1", "2", "1"} {
				require.NoError(t, publishBytes(t, rows, id, 100))
			}
			info := b.streamInfo("mien_p_rows")
			require.EqualValues(t, 2, info.State.Msgs)
			require.Equal(t, c.storage, info.Config.Storage)
			require.Equal(t, c.mib<<20, info.Config.MaxBytes)
		})
	}
}

func TestRowsStopWithTheCauseAndTheRemedy(t *testing.T) {
	t.Parallel()
	for says, configuration := range map[string]string{
		"start it with -js":       "",
		"no room for a stream":    accountLimits("max_memory: 0"), // Pixels never go to the file store.
		"Permissions Violation":   account("jetstream: enabled", `permissions {publish {deny: "mien.>"}}`),
		"Authorization Violation": withJetStream + "authorization {user: u, password: p}",
	} {
		t.Run(says, func(t *testing.T) {
			config := startBroker(t, configuration).config()
			config.patience = time.Second
			require.ErrorContains(t, publishBytes(t, openedRows(t, config, true), "1", 100), says)
		})
	}
}

func TestRowsKeepTheirOperatorsLimits(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	_, err := b.client().CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "mien_p_rows", Subjects: []string{"mien.p.rows.>"}, MaxBytes: 1 << 30, MaxMsgSize: 1000,
	})
	require.NoError(t, err)
	rows := openedRows(t, b.config(), false)
	require.ErrorIs(t, publishBytes(t, rows, "1", 1000), codecs.ErrTooLarge)
	require.NoError(t, publishBytes(t, rows, "1", 500))
	info := b.streamInfo("mien_p_rows")
	require.EqualValues(t, 1, info.State.Msgs)
	require.EqualValues(t, 1<<30, info.Config.MaxBytes)
}

func TestRowsFollowMaxPayloadWithTheirHeaders(t *testing.T) {
	t.Parallel()
	b := startBroker(t, withJetStream)
	rows := openedRows(t, b.patient(), true)
	require.NoError(t, publishBytes(t, rows, "1", 4096))
	b.restart(withJetStream + "max_payload: 4KB")
	require.ErrorIs(t, publishBytes(t, rows, "2", 4096), codecs.ErrTooLarge)
	require.NoError(t, publishBytes(t, rows, "2", 2048))
}
