package files

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

func TestAfreshReplacesAStreamsRowsInEveryFormat(t *testing.T) {
	const odd = "=a,\"b\"\n얼.mp4"
	options := Options{Outputs: outputsOf(t, formats...)}
	analyse(t, options, recording("kept", 2, 1), recording(odd, 3, 1), recording("also kept", 2, 1))
	analyse(t, options, recording("alone", 2, 1))
	kept := kit.By[string](kit.Rows(t, options.Outputs[0].Dir, "faces"), "stream")["kept"]

	f := open(t, options)
	write(t, f, slices.Concat(recording(odd, 2, 2), recording("alone", 1, 2), recording(odd, 1, 3))...)
	want := versions{"kept": {1, 1}, "also kept": {1, 1}, odd: {3}, "alone": {2}}
	require.Equal(t, want, readLive(t, f), "before the roll")
	require.NoError(t, f.Close())

	for _, o := range options.Outputs {
		require.Equal(t, want, stored(t, o, "faces"))
		require.Len(t, partsOf(t, o, "faces"), 2, "the emptied part is gone")
	}
	requireVersions(t, options.Outputs, versions{"kept": {1}, "also kept": {1}, odd: {3}, "alone": {2}})
	require.Equal(t, kept, kit.By[string](kit.Rows(t, options.Outputs[0].Dir, "faces"), "stream")["kept"])
	require.Zero(t, f.store.state.CheckFrom)
	require.Empty(t, staleNames(reopen(t, options)))
}

func TestTableKeepsItsSchemaWhenAllItsRowsAreReplaced(t *testing.T) {
	options := Options{Outputs: outputsOf(t, formats[:3]...)}
	analyse(t, options, recording("a", 2, 1))
	analyse(t, options, recording("a", 2, 2)[:1])
	for _, o := range options.Outputs {
		parts := partsOf(t, o, "faces")
		require.Len(t, parts, 1)
		columns, err := o.Format.Columns(string(parts[0]))
		require.NoError(t, err)
		require.Contains(t, columns, "p_glad")
	}
	requireVersions(t, options.Outputs, versions{})
}

func TestReplacingOpensOnlyThePartsThatHoldTheStreams(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.CSV)}
	many := func(version int) (messages []*codecs.Frame) {
		for i := range 3000 {
			messages = append(messages, recording(fmt.Sprint(i), 1, version)...)
		}
		return messages
	}
	analyse(t, options, recording("kept", 1, 1))
	analyse(t, options, many(1))
	// A part of the same size that cannot be read would be moved aside if anything opened it.
	other := string(partsOf(t, options.Outputs[0], "faces")[0])
	whole := kit.Read(t, other)
	kit.Write(t, other, string(make([]byte, len(whole))))
	analyse(t, options, many(2))
	require.Len(t, kit.Read(t, other), len(whole))
	kit.Write(t, other, whole)

	want := versions{"kept": {1}}
	for i := range 3000 {
		want[fmt.Sprint(i)] = []int{2}
	}
	require.Equal(t, want, stored(t, options.Outputs[0], "faces"))
}

// A crash leaves some of the files as the roll makes them, with the state and the journal from before.
func TestReplacingSurvivesACrashAtAnyStep(outer *testing.T) {
	require.NoError(outer, flag.Set("rapid.checks", "20"))
	root := outer.TempDir()
	options := Options{Outputs: []Output{{Dir: root + "/1", Format: format.Arrow}, {Dir: root + "/2", Format: format.CSV}}}
	analyse(outer, options, recording("a", 2, 1), recording("kept", 2, 1))
	analyse(outer, options, recording("b", 2, 1))
	f := open(outer, options)
	write(outer, f, slices.Concat(recording("a", 3, 2), recording("b", 1, 2))...)
	before := contents(outer, root)
	require.NoError(outer, f.Close())
	after := contents(outer, root)
	rapid.Check(outer, func(t *rapid.T) {
		left := maps.Clone(before)
		for _, path := range slices.Sorted(maps.Keys(after)) {
			if path != f.store.home.state() && after[path] != before[path] && rapid.Bool().Draw(t, path) {
				left[path] = after[path]
			}
		}
		restore(outer, root, left)
		require.Empty(t, staleNames(reopen(t, options)))
		requireVersions(t, options.Outputs, versions{"a": {2}, "b": {2}, "kept": {1}})
		require.Len(t, stored(t, options.Outputs[1], "faces")["a"], 3)
	})
}

func TestFileReplacesACameraOfItsNameAndOtherPartsKeepTheirAge(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.Arrow)}
	analyse(t, options, camera("a", 0, 0, 2), camera("b", 0, 0, 2))
	part := string(partsOf(t, options.Outputs[0], "frames")[0])
	written := time.Now().Add(-time.Hour).Truncate(time.Second)
	require.NoError(t, os.Chtimes(part, written, written))
	analyse(t, options, recording("a", 1, 7))
	require.Equal(t, versions{"a": {7}, "b": {0, 1}}, stored(t, options.Outputs[0], "frames"))
	info, err := os.Stat(part)
	require.NoError(t, err)
	require.True(t, written.Equal(info.ModTime()))
}

func TestNamesThatAreNotUTF8AreCountedAndReplaced(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.Arrow, format.CSV, format.JSONL)}
	analyse(t, options, recording("\xbe\xf3.mp4", 1, 1), recording("a\r\nb", 1, 1))
	analyse(t, options, recording("\xbe\xf3.mp4", 1, 2), recording("a\r\nb", 1, 2))
	require.Len(t, reopen(t, options), 2)
	require.Empty(t, staleNames(reopen(t, options)))
	for _, o := range options.Outputs {
		require.Equal(t, [][]int{{2}, {2}}, slices.Collect(maps.Values(stored(t, o, "faces"))))
	}
}

func TestManifestsTellEachFilesContentUnderItsStoredName(t *testing.T) {
	dir := t.TempDir()
	path := codecs.RealPath(kit.Write(t, dir+"/rec/a.mp4", "video"))
	require.NoError(t, os.Symlink(dir+"/rec", dir+"/link"))
	named := func(version int) []*codecs.Frame {
		messages := recording("rec/a.mp4", 1, version)
		messages[0].Start.Path = path
		return messages
	}
	options := Options{Outputs: outputsOf(t, format.Arrow, format.CSV)}
	inputs := func() (map[string]results.Input, results.Manifest) {
		all, latest, err := (&results.Folder{Dir: options.Outputs[1].Dir}).Inputs()
		require.NoError(t, err)
		return all, latest
	}
	options.Manifest.Inputs = []results.Input{{Stream: "rec/a.mp4", Path: path}}
	f := open(t, options)
	write(t, f, named(1)[:2]...)
	require.NoError(t, f.Maintain(true))
	all, _ := inputs()
	require.EqualValues(t, 1, all["rec/a.mp4"].Content.Size, "while the run goes on")
	write(t, f, named(2)...)
	crash(t, f)

	options.Manifest.Inputs = []results.Input{{Stream: "lobby"}}
	analyse(t, options, camera("lobby", 0, 0, 1))
	all, _ = inputs()
	require.EqualValues(t, 2, all["rec/a.mp4"].Content.Size, "of a run that was killed")
	require.Equal(t, codecs.Complete, all["rec/a.mp4"].Status)
	require.Nil(t, all["lobby"].Content)

	options.Manifest.Inputs = []results.Input{{Stream: "link/a.mp4", Path: dir + "/link/a.mp4"}, {Stream: path, Path: path}}
	analyse(t, options, named(3))
	all, latest := inputs()
	require.Len(t, latest.Inputs, 1)
	require.Len(t, all, 2)
	require.EqualValues(t, 3, all["rec/a.mp4"].Content.Size)
}
