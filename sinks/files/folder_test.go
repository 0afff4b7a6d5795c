package files

import (
	"bufio"
	"bytes"
	"cmp"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

var run = codecs.Run{ID: codecs.NewRunID(), Labels: []string{"calm", "glad"}}

func frame(index int64, at time.Time) *codecs.Frame {
	f := &codecs.Frame{Envelope: codecs.Envelope{Run: run.ID, Stream: "s", Seq: index + 1}, Name: "s", Index: index}
	f.Faces = []codecs.Face{{Track: 1, Probabilities: codecs.Floats{0.25, 0.75}}, {Track: 2}}
	if !at.IsZero() {
		f.Time = at.UnixMicro()
	}
	return f
}

func arrowIn(dir string, retain time.Duration) []Output { return []Output{{dir, format.Arrow, retain}} }

func open(t require.TestingT, options Options) *Folder {
	options.Existing, options.RollEvery, options.RollSize = Extend, time.Hour, cmp.Or(options.RollSize, 1<<30)
	f, err := Open(options, run)
	require.NoError(t, err)
	return f
}

func write(t require.TestingT, f *Folder, frames ...*codecs.Frame) {
	require.NoError(t, f.Write(frames))
}

// crash leaves the folder as a killed process would.
func crash(t require.TestingT, f *Folder) {
	if f.journal != nil {
		require.NoError(t, f.journal.file.Close())
	}
	require.NoError(t, f.unlock())
}

func TestEachRowOnceThroughCrashes(outer *testing.T) {
	require.NoError(outer, flag.Set("rapid.checks", "25"))
	rapid.Check(outer, func(t *rapid.T) {
		options := Options{Outputs: []Output{{Dir: outer.TempDir(), Format: format.Arrow}, {Dir: outer.TempDir(), Format: format.Arrow}}}
		l, next := options.Outputs[0], int64(0)
		for range rapid.IntRange(1, 4).Draw(t, "lives") {
			f := open(t, options)
			position, _ := f.Position("s")
			require.LessOrEqual(t, position.Next, next)
			require.GreaterOrEqual(t, position.Next, next-1, "only a torn entry is lost")
			for next = position.Next; next < position.Next+3; next++ {
				write(t, f, frame(next, time.Time{}))
			}
			path := l.journal(f.number)
			journal, state := kit.Read(outer, path), f.state
			switch rapid.SampledFrom([]string{"torn", "zeros", "parts only", "state too"}).Draw(t, "crash") {
			case "torn":
				kit.Write(outer, path, journal[:len(journal)-rapid.IntRange(1, 40).Draw(t, "bytes")])
			case "zeros":
				kit.Write(outer, path, journal+string(make([]byte, 100)))
			case "parts only":
				state.Streams = maps.Clone(state.Streams)
				require.NoError(t, f.Maintain(true))
				require.NoError(t, writeJSON(l.state(), state, l.scratch()))
				kit.Write(outer, path, journal)
			case "state too":
				require.NoError(t, f.Maintain(true))
				kit.Write(outer, path, journal)
			}
			crash(t, f)
		}
		f := open(t, options)
		position, _ := f.Position("s")
		require.NoError(t, f.Close())
		indices := kit.Column(kit.Rows(outer, l.Dir, "frames"), "frame")
		require.Equal(t, indices, kit.Column(kit.Rows(outer, options.Outputs[1].Dir, "frames"), "frame"))
		require.Len(t, indices, int(position.Next))
		for i, index := range indices {
			require.Equal(t, float64(i), index)
		}
	})
}

func TestUnknownValuesAreNull(t *testing.T) {
	dir, failed := t.TempDir(), frame(1, time.Time{})
	failed.Fail(io.ErrNoProgress)
	f := open(t, Options{Outputs: arrowIn(dir, 0)})
	write(t, f, frame(0, time.Time{}), failed)
	require.NoError(t, f.Close())
	faces, frames := kit.Rows(t, dir, "faces"), kit.Rows(t, dir, "frames")
	require.Equal(t, []any{"glad", 0.75, 0.25}, []any{faces[0]["emotion"], faces[0]["confidence"], faces[0]["p_calm"]})
	for _, column := range []string{"time", "yaw", "landmarks", "emotion", "confidence", "p_calm"} {
		require.Contains(t, faces[1], column)
		require.Nil(t, faces[1][column], column)
	}
	require.Nil(t, frames[1]["faces"])
	require.Equal(t, io.ErrNoProgress.Error(), frames[1]["error"])
}

func TestPartsRollBySizeGoByDayAndExpire(t *testing.T) {
	dir, midnight := t.TempDir(), time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)
	f := open(t, Options{Outputs: arrowIn(dir, time.Hour), RollSize: 400})
	write(t, f, frame(0, time.Time{}))
	require.NoError(t, f.Maintain(false))
	require.NoDirExists(t, dir+"/frames")
	write(t, f, frame(1, midnight.Add(-time.Second)), frame(2, midnight), frame(3, midnight))
	require.NoError(t, f.Maintain(false))
	require.Len(t, kit.Rows(t, dir, "frames/date=2030-01-01"), 1)
	require.Len(t, kit.Rows(t, dir, "frames/date=2030-01-02"), 2)
	require.NoError(t, f.Close())

	own := kit.Write(t, dir+"/faces/date=2030-01-01/notes.txt", "mine")
	parts, err := results.Parts(dir, "")
	require.NoError(t, err)
	for _, part := range append(parts, results.Part(own)) {
		if path := string(part); filepath.Base(filepath.Dir(path)) != "date=2030-01-02" {
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
		}
	}
	require.NoError(t, open(t, Options{Outputs: arrowIn(dir, time.Hour)}).Close())
	require.Equal(t, []float64{2, 3, 0}, kit.Column(kit.Rows(t, dir, "frames"), "frame"), "a file's rows do not expire")
	require.NoDirExists(t, dir+"/frames/date=2030-01-01")
	require.FileExists(t, own)
}

func TestFolderInUseOrOfOtherLabelsIsRefused(t *testing.T) {
	options := Options{Outputs: arrowIn(t.TempDir(), 0), Existing: Overwrite}
	f := open(t, options)
	write(t, f, frame(0, time.Time{}))
	_, err := Open(options, run)
	require.ErrorIs(t, err, ErrTaken)
	require.NoError(t, f.Close())

	options.Existing = Extend
	_, err = Open(options, codecs.Run{ID: run.ID, Labels: []string{"yes", "no"}})
	require.ErrorContains(t, err, "labels")
	options.Outputs[0].Format = format.CSV
	_, err = Open(options, run)
	require.ErrorContains(t, err, "holds results as arrow")
	require.Len(t, kit.Rows(t, options.Outputs[0].Dir, "frames"), 1)
}

func FuzzJournal(f *testing.F) {
	var j journal
	j.add(frame(0, time.Now()))
	f.Add(j.buffer)
	f.Fuzz(func(t *testing.T, data []byte) {
		e := entries{reader: bufio.NewReader(bytes.NewReader(data)), left: len(data)}
		for read := 0; e.next(new(codecs.Frame)) == nil; {
			read += entryHeader + len(e.data)
			require.LessOrEqual(t, read, len(data))
		}
	})
}
