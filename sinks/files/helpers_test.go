package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

var (
	formats = []format.Format{format.Arrow, format.Parquet, format.CSV, format.JSONL}
	tables  = []string{"frames", "faces", "tracks", "episodes", "windows"}
	quiet   = slog.New(slog.DiscardHandler)
	runs    atomic.Int64
)

// newRun returns a run that sorts after all before it, however soon it comes.
func newRun() codecs.Run {
	return codecs.Run{ID: fmt.Sprintf("20300101T%09dZ-abcdef", runs.Add(1)), Labels: []string{"calm", "glad"}}
}

func arrowIn(dir string, retain time.Duration) []Output { return []Output{{dir, format.Arrow, retain}} }

func outputsOf(t *testing.T, formats ...format.Format) (outputs []Output) {
	for _, f := range formats {
		outputs = append(outputs, Output{Dir: t.TempDir(), Format: f})
	}
	return outputs
}

// open starts a run, which extends the folder unless the options say otherwise.
func open(t require.TestingT, options Options) *Folder {
	options.Existing = cmp.Or(options.Existing, Extend)
	options.RollEvery = time.Hour
	options.RollSize = cmp.Or(options.RollSize, 1<<30)
	options.Log = cmp.Or(options.Log, quiet)
	f, err := Open(options, newRun())
	require.NoError(t, err)
	return f
}

// write writes messages as those of the folder's run, unless they name another.
func write(t require.TestingT, f *Folder, frames ...*codecs.Frame) {
	for _, frame := range frames {
		frame.Run = cmp.Or(frame.Run, f.store.run.ID)
	}
	require.NoError(t, f.Write(frames))
}

// analyse is a whole run, with one journal.
func analyse(t require.TestingT, options Options, streams ...[]*codecs.Frame) {
	f := open(t, options)
	write(t, f, slices.Concat(streams...)...)
	require.NoError(t, f.Close())
}

// reopen is a run that writes nothing. It returns the positions that it found.
func reopen(t require.TestingT, options Options) map[codecs.Token]codecs.Position {
	f := open(t, options)
	require.NoError(t, f.Close())
	return f.Positions()
}

// crash leaves the folder as a killed process would.
func crash(t require.TestingT, f *Folder) {
	if f.journal != nil {
		require.NoError(t, f.journal.file.Close())
	}
	require.NoError(t, f.unlock())
}

// recording returns all the messages of a file that is analysed afresh, which has rows in every table.
// Its version is its size, and the whole seconds of each row's pts or start.
func recording(name string, length, version int) []*codecs.Frame {
	message := func(seq int) *codecs.Frame {
		return &codecs.Frame{Envelope: codecs.Envelope{Stream: codecs.TokenOf(name), Seq: int64(seq)}, Name: name}
	}
	start := message(0)
	origin := &codecs.Origin{Content: codecs.Content{Size: int64(version), Digest: name}}
	start.Start = &codecs.Start{Path: "/" + name, Origin: origin, Afresh: true}
	messages := []*codecs.Frame{start}
	for index := range length {
		f := message(index + 1)
		f.Index = int64(index)
		f.PTS = float64(version) + float64(index)/1000
		f.Faces = []codecs.Face{{Track: 1, Landmarks: codecs.Floats{0.1, float32(index)}, Probabilities: codecs.Floats{0.25, 0.75}}}
		messages = append(messages, f)
	}
	end := message(length + 1)
	end.End = &codecs.Outcome{Status: codecs.Complete}
	end.Tracks = []codecs.Track{{ID: 1, Person: 1, Start: float64(version)}}
	end.Episodes = []codecs.Episode{{Track: 1, Emotion: "glad", Start: float64(version)}}
	end.Window = &codecs.Window{Start: float64(version)}
	return append(messages, end)
}

// versions has the version of each row, for each stream.
type versions map[string][]int

func stored(t require.TestingT, o Output, table string) versions {
	folder := results.Folder{Dir: o.Dir}
	found := versions{}
	require.NoError(t, folder.Scan(table, []string{"stream", "pts", "start"}, func(row results.Row) error {
		name := strings.Clone(row.Text(0))
		found[name] = append(found[name], int(row.Float(1)+row.Float(2)))
		return nil
	}))
	return found
}

// requireVersions checks that every table of every output has rows of just these versions of these streams.
func requireVersions(t require.TestingT, outputs []Output, want versions) {
	for _, o := range outputs {
		for _, table := range tables {
			got := stored(t, o, table)
			for name := range got {
				got[name] = slices.Compact(got[name])
			}
			require.Equal(t, want, got, "%s as %s", table, o.Format)
		}
	}
}

// readLive returns the frames that Flight would give.
func readLive(t *testing.T, f *Folder) versions {
	table, _ := codecs.TableNamed(f.store.run, "frames")
	found := versions{}
	err := f.Read(table, func(results.Part) bool { return true }, func(record arrow.Record) error {
		for row := range int(record.NumRows()) {
			name := strings.Clone(record.Column(1).(*array.String).Value(row))
			found[name] = append(found[name], int(record.Column(4).(*array.Float64).Value(row)))
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return found
}

func staleNames(positions map[codecs.Token]codecs.Position) (names []string) {
	for _, position := range positions {
		if position.Stale {
			names = append(names, position.Name)
		}
	}
	slices.Sort(names)
	return names
}

func partsOf(t require.TestingT, o Output, table string) []results.Part {
	parts, err := results.Parts(o.Dir, table)
	require.NoError(t, err)
	return parts
}

// contents returns every file under some folders, by its path.
func contents(t *testing.T, dirs ...string) map[string]string {
	files := map[string]string{}
	for _, dir := range dirs {
		require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files[path] = kit.Read(t, path)
			}
			return err
		}))
	}
	return files
}

// restore makes a folder hold just these files.
func restore(t *testing.T, dir string, files map[string]string) {
	require.NoError(t, os.RemoveAll(dir))
	for path, content := range files {
		kit.Write(t, path, content)
	}
}
