package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// interrupt runs the demo clip into a folder, and sends a signal after so many new rows. The rows also go
// to a pipe, which holds the run up until they are read: no machine is fast enough to finish first.
func interrupt(t *testing.T, dir string, rows int, signal syscall.Signal) *child {
	p := newPipeline(t, "sources: [{url: %q}]\nsinks: [{dir: %q}, {type: csv, dir: '-'}]", kit.Sample(t, kit.Clip), dir)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	command := mienCommand(t, "run", "-f", p.file)
	command.Stdout = writer
	run := spawn(t, command)
	require.NoError(t, writer.Close())
	lines := bufio.NewReader(reader)
	for range rows {
		_, err := lines.ReadString('\n')
		require.NoError(t, err)
	}
	run.signal(signal)
	_, err = io.Copy(io.Discard, lines)
	require.NoError(t, err)
	<-run.done
	return run
}

func TestTrialInterruptedFileGivesTheSameRows(t *testing.T) {
	t.Parallel()
	clip := kit.Sample(t, kit.Clip)
	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM}
	for seed := range times(2, 12) {
		dir := t.TempDir()
		for _, signal := range []syscall.Signal{signals[seed%3], signals[(seed+seed/3+1)%3]} {
			run := interrupt(t, dir, 2+seed*5, signal)
			if signal != syscall.SIGKILL {
				require.Contains(t, run.wait(1).stderr.String(), "--resume")
				eachFrameOnce(t, dir, len(kit.Rows(t, dir, "frames")))
			}
		}
		require.Contains(t, mien(t, 2, "run", clip, "-o", dir, "--resume", "--fps", "2").stderr.String(), `fps was "0" and is "2"`)
		mien(t, 0, "run", clip, "-o", dir, "--resume")
		require.Contains(t, mien(t, 0, "run", clip, "-o", dir, "--resume").stdout.String(), "nothing to do")
		sameRows(t, undisturbed(t), dir)
	}
}

func TestFullDiskThenResumeGivesTheSameRows(t *testing.T) {
	t.Parallel()
	args := []string{excerpt(t, "a.mp4", "8"), "--fps", "10", "--window", "1m", "--descriptors", "lbp:24", "--gaze"}
	dir := t.TempDir()
	full := exec.Command("prlimit", append([]string{"--fsize=60000", mienCommand(t).Path, "run", "-o", dir}, args...)...)
	require.Contains(t, spawn(t, full).wait(1).stderr.String(), "file too large")
	mien(t, 0, append([]string{"run", "-o", dir, "--resume"}, args...)...)
	sameRows(t, analyse(t, args...), dir)
}

func TestSpellingsOfAPathAreOneInput(t *testing.T) {
	home, photo := t.TempDir(), kit.Read(t, kit.Sample(t, kit.Portrait))
	kit.Write(t, home+"/study/rec/a.jpg", photo)
	require.NoError(t, os.Symlink("rec", home+"/study/link"))
	t.Chdir(home + "/study")
	mien(t, 0, "run", "rec", "./rec", "-o", "out")
	for _, spelling := range []string{"./rec", home + "/study/rec", "../study/rec/", "link/a.jpg"} {
		require.Contains(t, mien(t, 0, "run", spelling, "-o", "out", "--resume").stdout.String(), "nothing to do", spelling)
	}

	require.NoError(t, os.Rename(home+"/study", home+"/moved"))
	t.Chdir(home)
	kit.Write(t, "moved/rec/b.jpg", kit.Read(t, kit.Sample(t, kit.Group)))
	mien(t, 0, "run", "moved/rec", "-o", "moved/out", "--resume")
	streams := kit.By[string](kit.Rows(t, "moved/out", "frames"), "stream")
	require.Len(t, streams, 2)
	require.Len(t, streams["rec/a.jpg"], 1)
	require.Len(t, streams["moved/rec/b.jpg"], 1)
}

func TestCutOffFileIsAnalysedAgainOnceItIsWhole(t *testing.T) {
	t.Parallel()
	other := kit.Sample(t, kit.Portrait)
	for name, options := range map[string][]string{"a.mp4": {"-movflags", "faststart"}, "a.ts": nil} {
		path, dir := excerpt(t, name, "2", options...), t.TempDir()
		whole := kit.Read(t, path)
		kit.Write(t, path, whole[:len(whole)/2/188*188]) // A transport stream that is cut between packets looks whole.
		<-start(t, "run", path, other, "-o", dir).done
		require.NotEmpty(t, kit.By[string](kit.Rows(t, dir, "frames"), "stream")[path])

		kit.Write(t, path, whole)
		require.Contains(t, mien(t, 0, "run", path, other, "-o", dir, "--resume").stdout.String(), "frames       48\n")
		sameRows(t, analyse(t, path, other), dir)
	}
}

func TestChangedFileReplacesItsRowsOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	other := kit.Sample(t, kit.Portrait)
	path := kit.Write(t, t.TempDir()+"/a.jpg", kit.Read(t, other))
	dir := analyse(t, path, other)

	kit.Write(t, path, "not a photo")
	mien(t, 1, "run", path, "-o", dir, "--again")
	kit.Write(t, path, kit.Read(t, kit.Sample(t, kit.Group)))
	require.Contains(t, mien(t, 1, "run", path, "-o", dir, "--resume").stderr.String(), "add --again")
	require.Len(t, kit.Rows(t, dir, "faces"), 2)

	mien(t, 0, "run", path, "-o", dir, "--again")
	sameRows(t, analyse(t, path, other), dir)
}

func TestDeletedTablesAreWrittenAgain(t *testing.T) {
	t.Parallel()
	inputs := []string{excerpt(t, "a.mp4", "1"), kit.Sample(t, kit.Group)}
	want, dir := analyse(t, inputs...), analyse(t, inputs...)
	for pattern, flags := range map[string][]string{"[a-z]*": nil, "faces": {"--resume"}} {
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			require.NoError(t, os.RemoveAll(path))
		}
		mien(t, 0, append(append([]string{"run", "-o", dir}, flags...), inputs...)...)
		sameRows(t, want, dir)
	}
}

func TestStateOlderThanThePartsStoresNothingTwice(t *testing.T) {
	t.Parallel()
	first, second := kit.Sample(t, kit.Portrait), kit.Sample(t, kit.Group)
	dir := analyse(t, first)
	state := kit.Read(t, dir+"/.mien/state.json")
	mien(t, 0, "run", first, second, "-o", dir, "--resume")
	kit.Write(t, dir+"/.mien/state.json", state)
	mien(t, 0, "run", first, second, "-o", dir, "--resume")
	sameRows(t, analyse(t, first, second), dir)
}

func TestOverwriteDeletesNothingWithoutANewFrame(t *testing.T) {
	t.Parallel()
	dir := analyse(t, kit.Sample(t, kit.Portrait))
	empty := mienCommand(t, "run", "-", "-o", dir, "--overwrite")
	empty.Stdin = strings.NewReader("")
	spawn(t, empty).wait(1)
	down := start(t, "run", fmt.Sprintf("rtsp://%s/down", freeAddress(t)), "-o", dir, "--overwrite").says("camera is down")
	down.signal(syscall.SIGTERM).wait(1)
	eachFrameOnce(t, dir, 1)
}

func TestPipeIsNeverCarriedOn(t *testing.T) {
	t.Parallel()
	dir, clip := t.TempDir(), kit.Read(t, excerpt(t, "a.mkv", "1"))
	for _, call := range []struct {
		flag   string
		status int
	}{{"--resume", 0}, {"--resume", 1}, {"--again", 0}} {
		command := mienCommand(t, "run", "-", "-o", dir, call.flag)
		command.Stdin = strings.NewReader(clip)
		spawn(t, command).wait(call.status)
		eachFrameOnce(t, dir, 24)
	}
}

// testdata/format-1/resume has a drawn clip, with the folders that a short call and a topology made of it.
func TestFolderOfFormat1ResumesWithTheSameInputs(t *testing.T) {
	portrait := kit.Sample(t, kit.Portrait)
	t.Chdir(stored(t, "resume"))
	before := kit.Rows(t, "short", "faces")
	require.NotEmpty(t, before)
	require.Contains(t, mien(t, 0, "run", "drawn.mp4", "-o", "short", "--resume").stdout.String(), "nothing to do")
	require.Contains(t, mien(t, 0, "run", "drawn.mp4", portrait, "-o", "short", "--resume").stdout.String(), "frames       1\n")
	after := kit.By[string](kit.Rows(t, "short", "faces"), "stream")
	require.Equal(t, before, after["drawn.mp4"])
	sameModel := faces(t, portrait, "--model", "dual-channel")
	require.Equal(t, kit.Column(sameModel, "confidence"), kit.Column(after[portrait], "confidence"), "a folder keeps its model")
	require.Contains(t, mien(t, 2, "run", "drawn.mp4", "-o", "short", "--resume", "--model", "compact").stderr.String(), "model was")

	require.Contains(t, mien(t, 0, "run", "-f", "topology.yaml", "--duration", "1m").stdout.String(), "nothing to do")
	kit.Write(t, "topology.yaml", strings.Replace(kit.Read(t, "topology.yaml"), "0.95", "0.96", 1))
	require.Contains(t, mien(t, 1, "run", "-f", "topology.yaml", "--duration", "1m").stderr.String(), "other file, model or settings")
}

func TestFolderOfAUsersModelIsNotTakenForOneOfTheBuiltIn(t *testing.T) {
	t.Parallel()
	portrait, dir := kit.Sample(t, kit.Portrait), t.TempDir()
	weights := kit.Read(t, kit.Root("models/expression/weights/dual-channel.onnx"))
	retrained := kit.Write(t, t.TempDir()+"/mine.onnx", weights+"\x32\x01x")
	mien(t, 0, "run", portrait, "-o", dir, "--model", retrained)
	refusal := mien(t, 2, "run", portrait, "-o", dir, "--resume").stderr.String()
	require.Contains(t, refusal, "model was")
	require.NotContains(t, refusal, "using the model that the folder's results come from")
}
