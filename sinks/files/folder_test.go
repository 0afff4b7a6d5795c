package files

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

func frame(index int64, at time.Time) *codecs.Frame {
	f := &codecs.Frame{Envelope: codecs.Envelope{Stream: "s", Seq: index + 1}, Name: "s", Index: index}
	f.Faces = []codecs.Face{{Track: 1, Probabilities: codecs.Floats{0.25, 0.75}}, {Track: 2}}
	if !at.IsZero() {
		f.Time = at.UnixMicro()
	}
	return f
}

func TestEachRowOnceThroughCrashes(outer *testing.T) {
	require.NoError(outer, flag.Set("rapid.checks", "25"))
	rapid.Check(outer, func(t *rapid.T) {
		options := Options{Outputs: outputsOf(outer, format.Arrow, format.Arrow)}
		l := options.Outputs[0]
		next := int64(0)
		for range rapid.IntRange(1, 4).Draw(t, "lives") {
			f := open(t, options)
			position := f.Positions()["s"]
			require.LessOrEqual(t, position.Next, next)
			require.GreaterOrEqual(t, position.Next, next-1, "only a torn entry is lost")
			for next = position.Next; next < position.Next+3; next++ {
				write(t, f, frame(next, time.Time{}))
			}
			path := l.journal(f.number)
			journal := kit.Read(outer, path)
			state := kit.Read(outer, l.state())
			switch rapid.SampledFrom([]string{"torn", "zeros", "parts only", "state too"}).Draw(t, "crash") {
			case "torn":
				kit.Write(outer, path, journal[:len(journal)-rapid.IntRange(1, 40).Draw(t, "bytes")])
			case "zeros":
				kit.Write(outer, path, journal+string(make([]byte, 100)))
			case "parts only":
				require.NoError(t, f.Maintain(true))
				kit.Write(outer, l.state(), state)
				kit.Write(outer, path, journal)
			case "state too":
				require.NoError(t, f.Maintain(true))
				kit.Write(outer, path, journal)
			}
			crash(t, f)
		}
		f := open(t, options)
		position := f.Positions()["s"]
		require.False(t, position.Stale)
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
	_, err := Open(options, newRun())
	require.ErrorIs(t, err, ErrTaken)
	require.ErrorIs(t, err, ErrLocked)
	require.NoError(t, f.Close())

	options.Existing = Extend
	_, err = Open(options, codecs.Run{ID: codecs.NewRunID(), Labels: []string{"yes", "no"}})
	require.ErrorContains(t, err, "labels")
	require.NotErrorIs(t, err, ErrLocked)
	options.Outputs[0].Format = format.CSV
	_, err = Open(options, newRun())
	require.ErrorContains(t, err, "holds results as arrow")
	require.Len(t, kit.Rows(t, options.Outputs[0].Dir, "frames"), 1)
}

func TestSyncAndWriteGoOnWhileARollIsUnderWay(t *testing.T) {
	f := open(t, Options{Outputs: arrowIn(t.TempDir(), 0)})
	frames := recording("a", 2, 1)
	write(t, f, frames[:2]...)
	f.rolling.Lock() // This is Maintain, held up after it has sealed the journal.
	sealed, err := f.seal()
	require.NoError(t, err)
	require.NoError(t, f.Sync())
	write(t, f, frames[2:]...)
	require.NoError(t, f.Sync())
	require.NoError(t, f.store.roll(sealed.number, sealed.replaced))
	f.rolling.Unlock()
	require.NoError(t, f.Close())
	require.Equal(t, versions{"a": {1, 1}}, stored(t, f.store.home, "frames"))
}

func TestAllMethodsRunAtOnce(t *testing.T) {
	const rounds, length = 12, 5
	f, err := Open(Options{Outputs: arrowIn(t.TempDir(), 0), Existing: Overwrite}, newRun())
	require.NoError(t, err)
	oneVersion := func() error {
		if got := slices.Compact(readLive(t, f)["a"]); len(got) > 1 {
			return fmt.Errorf("a reader got the versions %v", got)
		}
		return nil
	}
	writing, done := context.WithCancel(t.Context())
	var others errgroup.Group
	for _, call := range []func() error{f.Sync, func() error { return f.Maintain(true) }, oneVersion} {
		others.Go(func() (err error) {
			for err == nil && writing.Err() == nil {
				err = call()
				runtime.Gosched()
			}
			return err
		})
	}
	for version := range rounds {
		for _, message := range recording("a", length, version) {
			write(t, f, message)
			require.NoError(t, f.Sync())
		}
	}
	done()
	require.NoError(t, others.Wait())
	require.NoError(t, f.Close())
	require.Equal(t, versions{"a": slices.Repeat([]int{rounds - 1}, length)}, stored(t, f.store.home, "frames"))
}

// withFilesUpTo calls do while no file can grow beyond a size, as on a full disk.
func withFilesUpTo(t *testing.T, size uint64, do func()) {
	var before syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: before.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }()
	do()
}

func TestFullDiskLeavesTheFolderRecoverable(t *testing.T) {
	if os.Getenv("MIEN_TEST_ALONE") == "" { // The limit holds for a whole process, and go test keeps a log in this one.
		alone := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		alone.Env = append(os.Environ(), "MIEN_TEST_ALONE=1")
		output, err := alone.CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
		return
	}
	failures := 0
	for size := uint64(10); size < 40_000; size *= 2 {
		options := Options{Outputs: arrowIn(t.TempDir(), 0)}
		analyse(t, options, recording("kept", 60, 1), recording("a", 3, 1))
		f := open(t, options)
		withFilesUpTo(t, size, func() {
			if errors.Join(f.Write(recording("a", 4, 2)), f.Sync(), f.Close()) != nil {
				failures++
			}
			options.Existing = Extend
			if again, err := Open(options, newRun()); err == nil {
				_ = again.Close()
			}
		})
		positions := reopen(t, options)
		require.Empty(t, staleNames(positions), size)
		a := positions[codecs.TokenOf("a")]
		got := stored(t, options.Outputs[0], "faces")
		require.Len(t, got["kept"], 60, size)
		require.True(t, slices.Equal(slices.Repeat([]int{int(a.Origin.Content.Size)}, int(a.Next)), got["a"]), size)
	}
	require.Greater(t, failures, 8)
}
