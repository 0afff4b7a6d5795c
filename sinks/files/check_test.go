package files

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

// camera returns an epoch's start and its frames, one a second, from an index up to another.
func camera(name string, epoch, from, to int64) []*codecs.Frame {
	envelope := codecs.Envelope{Stream: codecs.TokenOf(name), Epoch: epoch}
	messages := []*codecs.Frame{{Envelope: envelope, Name: name, Start: &codecs.Start{}}}
	window := &codecs.Window{Start: float64(from), Time: noon.UnixMicro()}
	for index := from; index < to; index++ {
		envelope.Seq++
		messages = append(messages, &codecs.Frame{
			Envelope: envelope, Name: name, Index: index, PTS: float64(index), Time: noon.UnixMicro() + index*1e6,
			Faces: []codecs.Face{{Track: epoch<<32 | 1}}, Unfinished: &codecs.Unfinished{Window: window},
		})
	}
	return messages
}

func shorten(t *testing.T, path string, by int) {
	whole := kit.Read(t, path)
	kit.Write(t, path, whole[:len(whole)-by])
}

func TestFileWhoseRowsAreNotAsRecordedIsStale(t *testing.T) {
	second := func(o Output, table string) string { return string(partsOf(t, o, table)[1]) }
	faults := map[string]struct {
		do    func(Output)
		stale []string
	}{
		"nothing":       {func(Output) {}, nil},
		"table deleted": {func(o Output) { _ = os.RemoveAll(o.Dir + "/episodes") }, []string{"a", "b"}},
		"part deleted":  {func(o Output) { _ = os.Remove(second(o, "windows")) }, []string{"b"}},
		"part cut":      {func(o Output) { shorten(t, second(o, "faces"), 3) }, []string{"b"}},
		"part emptied":  {func(o Output) { kit.Write(t, second(o, "frames"), "") }, []string{"b"}},
		"part doubled": {func(o Output) {
			copied := o.Dir + "/faces/part-20200101T000000000Z-abcdef-000001." + string(o.Format)
			kit.Write(t, copied, kit.Read(t, second(o, "faces")))
		}, []string{"b"}},
	}
	for name, fault := range faults {
		for _, f := range formats {
			if name != "part cut" && f != format.Arrow { // Only damage differs by format.
				continue
			}
			options := Options{Outputs: outputsOf(t, format.CSV, f), Existing: Resume}
			analyse(t, options, recording("a", 2, 1))
			analyse(t, options, recording("b", 2, 1))
			fault.do(options.Outputs[1])
			require.Equal(t, fault.stale, staleNames(reopen(t, options)), "%s as %s", name, f)
			require.NotEmpty(t, partsOf(t, options.Outputs[1], "episodes"))

			folder := open(t, options)
			require.Equal(t, fault.stale, staleNames(folder.Positions()), "it stays so")
			want := versions{"a": {1}, "b": {1}}
			for _, stream := range fault.stale {
				write(t, folder, recording(stream, 2, 2)...)
				want[stream] = []int{2}
			}
			require.NoError(t, folder.Close())
			requireVersions(t, options.Outputs, want)
			require.Empty(t, staleNames(folder.store.state.Streams))
		}
	}
}

func TestDamagedPartIsSetAsideAndItsWholeRowsStay(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.CSV)}
	home := options.Outputs[0]
	analyse(t, options, recording("a", 2, 1), recording("b", 2, 1))
	part := string(partsOf(t, home, "faces")[0])
	shorten(t, part, 1)
	cut := kit.Read(t, part)
	require.Equal(t, []string{"b"}, staleNames(reopen(t, options)))
	require.Equal(t, versions{"a": {1, 1}, "b": {1}}, stored(t, home, "faces"))
	require.Equal(t, cut, kit.Read(t, home.damaged()+"/faces/"+filepath.Base(part)))

	options.Existing = Overwrite
	analyse(t, options, recording("a", 1, 2))
	require.NoDirExists(t, home.damaged())
}

func TestChangesDuringARunAreNoticedByTheNext(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.Arrow)}
	analyse(t, options, recording("a", 2, 1))
	analyse(t, options, recording("b", 2, 1), recording("c", 2, 1))
	f := open(t, options)
	parts := partsOf(t, options.Outputs[0], "faces")
	require.NoError(t, os.Remove(string(parts[0])))
	shorten(t, string(parts[1]), 30)
	write(t, f, recording("b", 2, 2)...)
	require.NoError(t, f.Close())
	require.Equal(t, []string{"a", "c"}, staleNames(reopen(t, options)))
}

func TestAddedOutputMakesFilesStale(t *testing.T) {
	outputs := outputsOf(t, format.Arrow, format.CSV)
	analyse(t, Options{Outputs: outputs}, recording("a", 2, 1), recording("b", 2, 1))
	analyse(t, Options{Outputs: outputs[:1]}, recording("a", 2, 2))
	require.Equal(t, []string{"a"}, staleNames(reopen(t, Options{Outputs: outputs})), "as many rows, but of another run")
	outputs = append(outputs, outputsOf(t, format.JSONL)...)
	require.Equal(t, []string{"a", "b"}, staleNames(reopen(t, Options{Outputs: outputs})))
}

func TestEmptiedFolderIsAsGoodAsNew(t *testing.T) {
	for _, killed := range []bool{false, true} {
		options := Options{Outputs: outputsOf(t, format.Arrow)}
		options.Manifest.Settings = map[string]string{"fps": "1"}
		dir := options.Outputs[0].Dir
		analyse(t, options, recording("a", 2, 1), camera("lobby", 0, 0, 2))
		if killed {
			f := open(t, options)
			write(t, f, recording("b", 2, 1)...)
			crash(t, f)
		}
		for _, name := range append([]string{"runs", "visits", "events"}, tables...) {
			require.NoError(t, os.RemoveAll(dir+"/"+name))
		}
		other := codecs.Run{ID: newRun().ID, Labels: []string{"yes", "no"}}
		options = Options{Outputs: []Output{{Dir: dir, Format: format.CSV}}, Existing: Refuse}
		f, err := Open(options, other)
		require.NoError(t, err)
		require.Empty(t, f.Positions())
		write(t, f, recording("a", 2, 2)...)
		require.NoError(t, f.Close())
		requireVersions(t, options.Outputs, versions{"a": {2}})
	}
}

func TestStateThatIsOldOrGoneCatchesUpWithTheParts(t *testing.T) {
	faults := []string{"old", "deleted", "damaged", "old with its short journal", "only the state old", "overwritten"}
	for _, fault := range faults {
		options := Options{Outputs: outputsOf(t, format.Arrow), Existing: Resume}
		options.Manifest.Settings = map[string]string{"fps": "1"}
		home := options.Outputs[0]
		analyse(t, options, recording("early", 2, 1), camera("lobby", 0, 0, 2))
		old := contents(t, home.private(""))
		if fault == "overwritten" {
			options.Existing = Overwrite
			analyse(t, options, recording("early", 2, 1), camera("lobby", 0, 0, 2))
			options.Existing = Resume
		}
		f := open(t, options)
		late := recording("late", 4, 1)
		lobby := camera("lobby", 1, 2, 6)
		write(t, f, slices.Concat(late[:2], lobby[:2])...)
		short := contents(t, home.private(""))
		write(t, f, slices.Concat(late[2:], lobby[2:])...)
		require.NoError(t, f.Maintain(true))
		write(t, f, camera("lobby", 5, 6, 8)...)

		stale := []string{"late"}
		if fault == "only the state old" { // The journal's number then does not follow the state.
			crash(t, f)
			kit.Write(t, home.state(), old[home.state()])
		} else {
			require.NoError(t, f.Close())
		}
		switch fault {
		case "old":
			restore(t, home.private(""), old)
		case "old with its short journal":
			restore(t, home.private(""), short)
		case "overwritten":
			restore(t, home.private(""), old)
			stale = []string{"early", "late"}
		case "deleted":
			require.NoError(t, os.Remove(home.state()))
			stale = []string{"early", "late"}
		case "damaged":
			shorten(t, home.state(), 40)
			stale = []string{"early", "late"}
		}

		_, err := Open(Options{Outputs: options.Outputs, Existing: Resume}, newRun())
		require.ErrorContains(t, err, `fps was "1"`, fault)
		_, err = Open(Options{Outputs: options.Outputs, Existing: Extend}, codecs.Run{ID: newRun().ID, Labels: []string{"no"}})
		require.ErrorContains(t, err, "labels", fault)

		positions := reopen(t, options)
		require.Equal(t, stale, staleNames(positions), fault)
		require.Equal(t, "/late", positions[codecs.TokenOf("late")].Path, fault)
		inputs, _, err := (&results.Folder{Dir: home.Dir}).Inputs()
		require.NoError(t, err)
		require.NotNil(t, inputs["late"].Content, fault)
		got := positions[codecs.TokenOf("lobby")]
		require.Equal(t, []any{int64(8), 7.0, noon.UnixMicro() + 7e6}, []any{got.Next, got.PTS, got.Time}, fault)
		require.GreaterOrEqual(t, got.Last.Epoch, int64(5), fault)
		require.Equal(t, fault == "only the state old", got.Unfinished != nil, fault)
		want := versions{"early": {1, 1}, "late": {1, 1, 1, 1}, "lobby": {0, 1, 2, 3, 4, 5, 6, 7}}
		require.Equal(t, want, stored(t, home, "frames"), fault)

		analyse(t, options, recording("late", 1, 2), camera("lobby", got.Last.Epoch+1, 8, 9))
		want["late"] = []int{2}
		want["lobby"] = append(want["lobby"], 8)
		require.Equal(t, want, stored(t, home, "frames"), fault)
	}
}

func TestCamerasCutOffEpochIsClosedOnce(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.Arrow)}
	home := options.Outputs[0]
	lobby := codecs.TokenOf("lobby")
	analyse(t, options, camera("lobby", 0, 0, 2))
	require.NoError(t, remove(partsOf(t, home, "faces")...))
	cut := reopen(t, options)[lobby]
	require.False(t, cut.Stale, "a camera's parts may go")
	old := contents(t, home.private(""))

	end := &codecs.Frame{Envelope: cut.Last, Name: "lobby", End: &codecs.Outcome{Status: codecs.Interrupted}}
	end.Seq++
	end.Window = cut.Unfinished.Window
	analyse(t, options, []*codecs.Frame{end})
	require.Len(t, kit.Rows(t, home.Dir, "windows/date=2030-01-02"), 1)
	restore(t, home.private(""), old)
	require.Nil(t, reopen(t, options)[lobby].Unfinished)
}

func TestFolderOfFormat1IsCheckedOnce(t *testing.T) {
	drawn := codecs.TokenOf("drawn")
	released := codecs.Run{Labels: []string{"neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"}}
	folders := map[string]format.Format{"killed": format.Arrow}
	for _, f := range formats {
		folders[string(f)] = f
	}
	for name, f := range folders {
		for _, deleted := range []string{"", "frames", "faces", "episodes", "windows"} {
			if name == "killed" && deleted != "" {
				continue
			}
			home := Output{Dir: t.TempDir(), Format: f}
			require.NoError(t, os.CopyFS(home.Dir, os.DirFS(kit.Root("cmd", "mien", "testdata", "format-1", name))))
			if deleted != "" {
				require.NoError(t, os.RemoveAll(home.Dir+"/"+deleted))
			}
			for range 2 {
				released.ID = newRun().ID
				folder, err := Open(Options{Outputs: []Output{home}, Existing: Extend, Log: quiet}, released)
				require.NoError(t, err)
				position := folder.Positions()[drawn]
				require.Equal(t, deleted != "", position.Stale, "%s without %q", name, deleted)
				require.True(t, position.End.Final())
				require.Equal(t, "/tmp/sample/drawn.h264", position.Path)
				require.NoError(t, folder.Close())
				require.Equal(t, stateFormat, folder.store.state.Format)
			}
		}
	}
}

func TestFormat1KnowsFramesThatAreMissingOrTwice(t *testing.T) {
	for _, c := range []struct {
		epoch, seq int64
		frames     []int64
		whole      bool
	}{
		{0, 4, []int64{0, 3, 6}, true},
		{0, 4, []int64{0, 6}, false},
		{0, 4, []int64{0, 3}, false},
		{1, 2, []int64{0, 3, 6}, true},
		{1, 2, []int64{3, 6}, false},
		{1, 2, []int64{0, 3, 3, 6}, false},
	} {
		rows := newStreamRows("a")
		for _, frame := range c.frames {
			rows.Rows["frames"]++
			rows.lastFrame = frame
			rows.addFrame(frame, 0)
		}
		position := codecs.Position{Last: codecs.Envelope{Epoch: c.epoch, Seq: c.seq}, Next: 7, End: &codecs.Outcome{}}
		require.Equal(t, c.whole, framesAgree(position, rows), c)
	}
}
