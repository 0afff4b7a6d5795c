package files

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
)

func TestDamageCostsOnlyTheEntriesThatItTouches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var whole []byte
		var offsets []int
		for _, message := range recording("a", 8, 1) {
			offsets = append(offsets, len(whole))
			whole = appendEntry(whole, message)
		}
		offsets = append(offsets, len(whole))
		damaged := slices.Clone(whole)
		for range rapid.IntRange(1, 3).Draw(t, "places") {
			at := rapid.IntRange(0, len(whole)-1).Draw(t, "at")
			copy(damaged[at:], rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "bytes"))
		}
		var want, got []int64
		for seq := range len(offsets) - 1 {
			if bytes.Equal(whole[offsets[seq]:offsets[seq+1]], damaged[offsets[seq]:offsets[seq+1]]) {
				want = append(want, int64(seq))
			}
		}
		require.NoError(t, readJournal(bytes.NewReader(damaged), int64(len(damaged))).each(func(e entry) error {
			got = append(got, e.Seq)
			return nil
		}))
		require.Equal(t, want, got)
	})
}

// spoil changes a byte of each of some entries of the open journal. The run is entry 0.
func spoil(t *testing.T, f *Folder, numbers ...int) {
	path := f.journal.file.Name()
	data := []byte(kit.Read(t, path))
	offsets := []int64{0}
	journal := readJournal(bytes.NewReader(data), int64(len(data)))
	_, err := journal.run(codecs.Run{})
	require.NoError(t, err)
	require.NoError(t, journal.each(func(e entry) error {
		offsets = append(offsets, e.offset)
		return nil
	}))
	for _, number := range numbers {
		data[offsets[number]+entryHeader+5]++
	}
	kit.Write(t, path, string(data))
}

func TestDamagedJournalIsReportedAndItsFilesAreStale(t *testing.T) {
	// The entries are the run, a's 5, the camera's 4 and b's 5.
	for _, c := range []struct {
		entry, frames int
		stale         []string
		says          string
	}{
		{0, 9, nil, "journal is damaged"},
		{1, 9, []string{"a"}, "stream=a"},
		{3, 8, []string{"a"}, "stream=a"},
		{8, 8, nil, "stream=lobby after_pts=0 before_pts=2"},
		{14, 9, nil, ""},
	} {
		var log strings.Builder
		options := Options{Outputs: outputsOf(t, format.Arrow), Log: slog.New(slog.NewTextHandler(&log, nil))}
		f := open(t, options)
		write(t, f, slices.Concat(recording("a", 3, 1), camera("lobby", 0, 0, 3), recording("b", 3, 1))...)
		spoil(t, f, c.entry)
		crash(t, f)
		require.Equal(t, c.stale, staleNames(reopen(t, options)), c.entry)
		require.Len(t, kit.Rows(t, options.Outputs[0].Dir, "faces"), c.frames, c.entry)
		require.Contains(t, log.String(), c.says)
		require.Equal(t, c.says == "", log.String() == "", "only a torn tail is normal")
		require.Equal(t, c.stale, staleNames(reopen(t, options)), c.entry)
	}
}

func TestReplayIsNoLossButReplayOfLostFramesIs(t *testing.T) {
	for _, lost := range [][]int{nil, {3}, {1, 2, 3}} {
		options := Options{Outputs: outputsOf(t, format.Arrow)}
		f := open(t, options)
		again := recording("a", 3, 1)
		again[0].Start.Afresh = false
		for _, message := range again {
			message.Epoch = 1
		}
		for _, message := range again[1:3] {
			*message = codecs.Frame{Envelope: message.Envelope, Name: "a", Replayed: true}
		}
		write(t, f, slices.Concat(recording("a", 3, 1)[:3], again)...)
		spoil(t, f, lost...)
		crash(t, f)
		require.Equal(t, lost != nil, reopen(t, options)[codecs.TokenOf("a")].Stale, lost)
	}
}

func TestDamageAtTheEndOfALiveJournalIsNoticed(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.Arrow)}
	f := open(t, options)
	messages := recording("a", 3, 1)
	write(t, f, messages[:3]...)
	spoil(t, f, 3)
	require.NoError(t, f.Maintain(true))
	write(t, f, messages[3:]...)
	require.NoError(t, f.Close())
	require.Equal(t, []string{"a"}, staleNames(reopen(t, options)))
}

func FuzzJournal(f *testing.F) {
	whole := appendEntry(nil, recording("a", 1, 1)[1])
	f.Add(slices.Concat(whole, whole[:20], whole))
	f.Fuzz(func(t *testing.T, data []byte) {
		last := int64(-1)
		_ = readJournal(bytes.NewReader(data), int64(len(data))).each(func(e entry) error {
			require.Greater(t, e.offset-e.skipped, last)
			require.Less(t, e.offset, int64(len(data)))
			last = e.offset
			return nil
		})
	})
}
