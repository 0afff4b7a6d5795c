package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/backbone/backbonetest"
	"mien/models/expression"
)

func TestClipBecomesTablesThatPyarrowReads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	summary := mien(t, 0, "run", kit.Sample(t, kit.Clip), "-o", dir).stdout.String()
	require.Regexp(t, `(?s)frames +472\nfaces +472\npeople +1\ntracks +1\nepisodes +\d\n.*happiness +\d+\.\d%.*frames/s.*`+dir, summary)
	empty := analyse(t, kit.Sample(t, kit.NoFace))
	spawn(t, exec.Command("python", "testdata/read_tables.py", dir, empty)).wait(0)
}

func TestRowsDoNotDependOnWorkersOrOtherInputs(t *testing.T) {
	t.Parallel()
	inputs := []string{excerpt(t, "a.mp4", "4"), kit.Sample(t, kit.Group), kit.Sample(t, kit.FaceLeaves)}
	one := analyse(t, append(inputs, "--workers", "1")...)
	sameRows(t, one, analyse(t, append(inputs, "--workers", "5")...))
	alone := kit.Without(kit.Rows(t, analyse(t, inputs[0]), "faces"), "run")
	require.Equal(t, alone, kit.Without(kit.By[string](kit.Rows(t, one, "faces"), "stream")[inputs[0]], "run"))
}

func TestFoldersGiveTheirMedia(t *testing.T) {
	t.Parallel()
	in, photo := t.TempDir(), kit.Read(t, kit.Sample(t, kit.Portrait))
	names := []string{"-dash.jpg", "100%d: a.JPG", "a/same.jpg", "b/same.jpg", "얼굴.png"}
	for _, name := range append(names, ".hidden.jpg", "bad\xff.jpg") {
		kit.Write(t, filepath.Join(in, name), photo)
	}
	kit.Write(t, filepath.Join(in, "notes.txt"), "not a video")
	require.NoError(t, os.Symlink(in, filepath.Join(in, "a", "loop")))

	streams := kit.By[string](kit.Rows(t, analyse(t, in, in+"/a/same.jpg"), "faces"), "stream")
	require.Len(t, streams, len(names)+1)
	for _, name := range append(names, `bad\xff.jpg`) {
		require.Equal(t, []float64{1}, kit.Column(streams[in+"/"+name], "track"), name)
	}
}

func TestVideoOnStandardInput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command := mienCommand(t, "run", "-", "-o", dir)
	command.Stdin = strings.NewReader(kit.Read(t, excerpt(t, "a.mkv", "1")))
	spawn(t, command).wait(0)
	eachFrameOnce(t, dir, 24)
}

func TestEachBadInputGetsOneLineAndTheRestIsAnalysed(t *testing.T) {
	t.Parallel()
	in, dir, good := t.TempDir(), t.TempDir(), kit.Sample(t, kit.Portrait)
	whole := kit.Read(t, excerpt(t, "whole.mp4", "2"))
	causes := map[string]string{
		filepath.Join(in, "missing.mp4"):                                          "no such file or directory",
		kit.Write(t, filepath.Join(in, "empty.mp4"), ""):                          "the file is empty",
		kit.Write(t, filepath.Join(in, "notes.txt"), strings.Repeat("hi\n", 999)): "it is not a video or an image",
		kit.Write(t, filepath.Join(in, "unfinished.mp4"), whole[:len(whole)/2]):   "its MP4 index is missing",
		kit.FFmpeg(t, "sound.wav", "-f", "lavfi", "-i", "sine=d=1"):               "it has no video track",
		t.TempDir(): "the folder holds no video or image",
	}
	args := []string{"run", "-o", dir, good}
	for path := range causes {
		args = append(args, path)
	}
	stderr := mien(t, 1, args...).stderr.String()
	require.Equal(t, len(causes), strings.Count(stderr, "\n"))
	for path, cause := range causes {
		require.Contains(t, stderr, "mien: "+path+": "+cause)
	}
	eachFrameOnce(t, dir, 1)
}

func TestDamagedVideoKeepsWhatDecodes(t *testing.T) {
	t.Parallel()
	whole := kit.Read(t, excerpt(t, "whole.mp4", "4", "-movflags", "faststart", "-g", "12"))
	half := len(whole) / 2
	for name, content := range map[string]string{"cut.mp4": whole[:half], "garbled.mp4": whole[:half] + strings.Repeat("\x55", 20000) + whole[half+20000:]} {
		path, dir, again := kit.Write(t, filepath.Join(t.TempDir(), name), content), t.TempDir(), t.TempDir()
		require.Regexp(t, `^mien: .*`+name+`: damaged or cut off near frame \d+ .*\n$`, mien(t, 1, "run", path, "-o", dir).stderr.String())
		count, err := exec.Command("ffprobe", "-v", "quiet", "-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0", path).Output()
		require.NoError(t, err)
		require.Equal(t, strings.TrimSpace(string(count)), strconv.Itoa(len(kit.Rows(t, dir, "frames"))))

		threaded := mienCommand(t, "run", path, "-o", again)
		threaded.Env = append(threaded.Environ(), "GOMAXPROCS=8")
		spawn(t, threaded).wait(1)
		sameRows(t, dir, again)
	}
}

func TestResultsAreOnlyReplacedWhenAsked(t *testing.T) {
	t.Parallel()
	portrait, group := kit.Sample(t, kit.Portrait), kit.Sample(t, kit.Group)
	dir := analyse(t, portrait)
	require.Contains(t, mien(t, 2, "run", group, "-o", dir).stderr.String(), "--overwrite")
	mien(t, 1, "run", "mistyped.mp4", "-o", dir, "--overwrite")
	require.Len(t, kit.Rows(t, dir, "faces"), 1)

	own := []string{kit.Write(t, dir+"/notes.txt", "mine"), kit.Write(t, dir+"/faces/part-0.arrow", "mine")}
	mien(t, 0, "run", group, "-o", dir, "--overwrite")
	for _, path := range own {
		require.Equal(t, "mine", kit.Read(t, path))
		require.NoError(t, os.Remove(path))
	}
	require.Len(t, kit.Rows(t, dir, "faces"), 5)
}

func TestFailedRunLeavesTheFolderFree(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mien(t, 1, "run", "mistyped.mp4", "-o", dir)
	mien(t, 0, "run", kit.Sample(t, kit.Portrait), "-o", dir)
	eachFrameOnce(t, dir, 1)
}

func TestFPSAndDurationGoByTime(t *testing.T) {
	t.Parallel()
	frames := kit.Rows(t, analyse(t, kit.Sample(t, kit.Clip), "--fps", "2", "--duration", "2.9s"), "frames")
	require.Equal(t, []float64{0, 12, 24, 36, 48, 60}, kit.Column(frames, "frame"))
	require.InDeltaSlice(t, []float64{0, 0.5005, 1.001, 1.5015, 2.002, 2.5025}, kit.Column(frames, "pts"), 1e-6)
}

func TestWrongCallsExitWith2(t *testing.T) {
	t.Parallel()
	dir, clip := t.TempDir(), kit.Sample(t, kit.Clip)
	for message, args := range map[string][]string{
		"name an input":         {"run", clip},
		"must be at least 0":    {"run", clip, "-o", dir, "--fps", "-1"},
		"no such file":          {"run", clip, "-o", dir, "--model", "other"},
		"not an ONNX file":      {"run", clip, "-o", dir, "--model", clip},
		"needs nats":            {"run", clip, "-o", dir, "--stages", "infer"},
		"set it in the topolog": {"run", "-f", "a.yaml", "--fps", "1"},
		"the name of a file":    {"run", clip, "-o", dir + "/out.CSV"},
		"unknown command":       {"walk"},
	} {
		require.Contains(t, mien(t, 2, args...).stderr.String(), message)
	}
	require.NoDirExists(t, dir+"/.mien")
}

func TestWebGPUMatchesTheCPU(t *testing.T) {
	kit.SoftwareGPU(t)
	clip := excerpt(t, "a.mp4", "0.5")
	want, all := faces(t, clip), faces(t, clip, "--device", "webgpu")
	p := newPipeline(t, "sources: [{url: %q}]\nstages: {landmarks: {device: webgpu}, infer: {device: webgpu}}", clip)
	mien(t, 0, "run", "-f", p.file)
	got := kit.Rows(t, p.out, "faces")
	for _, column := range []string{"p_neutral", "p_happiness", "p_surprise", "p_sadness", "au01", "au12"} {
		require.InDeltaSlice(t, kit.Column(want, column), kit.Column(got, column), 0.001, column)
	}
	// The least shift of a crop moves some of its pixels by a grey level, and the next frame's crop with them.
	require.Len(t, all, len(want))
	for i := range want {
		require.InDeltaSlice(t, want[i]["landmarks"], all[i]["landmarks"], 0.5)
		require.InDelta(t, want[i].Num("confidence"), all[i].Num("confidence"), 0.1)
	}
}

func TestGazeOnWebGPUMatchesTheCPU(t *testing.T) {
	kit.SoftwareGPU(t)
	group := kit.Sample(t, kit.Group)
	p := newPipeline(t, "sources: [{url: %q}]\nstages: {landmarks: {device: webgpu, gaze: true}}", group)
	mien(t, 0, "run", "-f", p.file)
	want, got := faces(t, group, "--gaze"), kit.Rows(t, p.out, "faces")
	require.Len(t, got, len(want))
	require.True(t, slices.ContainsFunc(want, func(r kit.Row) bool { return r["gaze_yaw"] != nil }))
	for i := range want {
		require.Equal(t, want[i]["gaze_yaw"] == nil, got[i]["gaze_yaw"] == nil)
		if want[i]["gaze_yaw"] != nil {
			require.InDelta(t, want[i].Num("gaze_yaw"), got[i].Num("gaze_yaw"), 0.01)
		}
	}
}

func TestAbsentDeviceIsAnErrorThatCostsNoResults(t *testing.T) {
	t.Setenv("VK_DRIVER_FILES", "/dev/null")
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	portrait := kit.Sample(t, kit.Portrait)
	dir := analyse(t, portrait)
	for _, device := range []string{"cuda", "webgpu"} {
		require.Contains(t, mien(t, 2, "run", portrait, "-o", dir, "--overwrite", "--device", device).stderr.String(), device+" needs")
	}
	eachFrameOnce(t, dir, 1)
}

func TestDescriptorsAreWrittenOnRequest(t *testing.T) {
	t.Parallel()
	group := kit.Sample(t, kit.Group)
	require.NoDirExists(t, analyse(t, group)+"/descriptors")
	dir := analyse(t, group, "--descriptors", "lbp,hog:8,gabor")
	rows := kit.Rows(t, dir, "descriptors")
	require.Equal(t, kit.Column(kit.Rows(t, dir, "faces"), "track"), kit.Column(rows, "track"))
	for kind, length := range map[string]int{"lbp": 36 * 59, "hog": 25 * 36, "gabor": 40 * 24 * 24} {
		require.Len(t, rows[0][kind], length)
		require.NotEqual(t, rows[0][kind], rows[1][kind])
	}
	require.Nil(t, rows[0]["image"], "no pixels unless asked")
	require.Contains(t, mien(t, 2, "run", group, "-o", t.TempDir(), "--descriptors", "sift").stderr.String(), "there are image")
}

func TestEveryListedModelReadsASmile(t *testing.T) {
	t.Parallel()
	backbonetest.Need(t, "resnet18")
	listing := mien(t, 0, "models").stdout.String()
	for _, name := range expression.Names() {
		require.Regexp(t, name+` +\d+\.\d MB .* px +\d\d\.\d% on FER\+ validation, N = 3199 +\d+\.\d\d\n`, listing)
		require.Equal(t, "happiness", faces(t, kit.Sample(t, kit.Portrait), "--model", name)[0]["emotion"], name)
	}
}
