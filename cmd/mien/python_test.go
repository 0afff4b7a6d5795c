package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
)

// pythonCommand returns a Python that imports the checkout's module, with the test binary as its program.
func pythonCommand(t *testing.T, args ...string) *exec.Cmd {
	command := exec.Command("python", args...)
	command.Env = append(os.Environ(), "PYTHONPATH="+kit.Root("python"), "MIEN_PROGRAM="+mienCommand(t).Path)
	return command
}

// moduleTests has a Python run python/tests, in a folder of the inputs that those tests expect.
func moduleTests(t *testing.T, python *exec.Cmd) {
	clip := kit.FFmpeg(t, "clip.mkv", "-i", kit.Sample(t, kit.Clip), "-an", "-r", "10", "-frames:v", "6", "-c:v", "png")
	python.Dir = filepath.Dir(clip)
	require.NoError(t, os.Rename(kit.FFmpeg(t, "clip.rgb", "-i", clip, "-f", "rawvideo"), python.Dir+"/clip.rgb"))
	require.NoError(t, os.Rename(kit.FFmpeg(t, "photo.png", "-i", clip, "-frames:v", "1"), python.Dir+"/photo.png"))
	var tables []string
	for _, table := range codecs.Tables(codecs.Run{}) {
		tables = append(tables, table.Name)
	}
	python.Env = append(python.Env, "CAMERA="+mjpegCamera(t), "TABLES="+strings.Join(tables, " "),
		"FORMAT_1="+kit.Root("cmd", "mien", "testdata", "format-1"))
	python.Args = append(python.Args, "-B", "-W", "error", "-m", "unittest", "discover", kit.Root("python", "tests"))
	require.NotContains(t, spawn(t, python).wait(0).stderr.String(), "Warning")
}

func TestPythonModule(t *testing.T) {
	t.Parallel()
	moduleTests(t, pythonCommand(t))
}

// TestTrialWheel installs the wheel for each Python on the path, and tests it with nothing of the checkout in reach.
func TestTrialWheel(t *testing.T) {
	kit.NeedLong(t)
	folder := t.TempDir()
	goRun := func(args ...string) string {
		command := exec.Command("go", append([]string{"run"}, args...)...)
		command.Dir = kit.Root()
		return strings.TrimSpace(spawn(t, command).wait(0).stdout.String())
	}
	goRun("./internal/bundle", folder+"/bundle")
	wheel := goRun("./internal/wheel", folder+"/bundle", folder)
	require.NoError(t, os.RemoveAll(folder+"/bundle"))
	require.Equal(t, "mien-"+codecs.Release()+"-py3-none-manylinux_2_34_x86_64.whl", filepath.Base(wheel))

	for _, python := range []string{"python3.14", "python3.15"} {
		t.Run(python, func(t *testing.T) {
			if _, err := exec.LookPath(python); err != nil {
				t.Skipf("skipped: %s is not on the path", python)
			}
			venv := t.TempDir() + "/a venv"
			spawn(t, exec.Command(python, "-m", "venv", venv)).wait(0)
			spawn(t, exec.Command(venv+"/bin/pip", "install", wheel)).wait(0)
			installed := spawn(t, exec.Command(venv+"/bin/pip", "list", "--format", "freeze")).wait(0).stdout.String()
			require.Regexp(t, `^mien==`+codecs.Release()+`\npip==.*\npyarrow==.*\n$`, installed)

			dir := t.TempDir()
			run := exec.Command(venv+"/bin/mien", "run", excerpt(t, "a.mp4", "1"), "-o", dir)
			run.Env = []string{"LD_DEBUG=files"}
			loaded := spawn(t, run).wait(0).stderr.String()
			eachFrameOnce(t, dir, 24)
			require.Contains(t, loaded, "lib/mien/libonnxruntime.so")
			require.NotRegexp(t, `calling init: .*\.deps.*libav`, loaded)
			spawn(t, exec.Command(venv+"/bin/mien", "run")).wait(exitUsage)

			moduleTests(t, exec.Command(venv+"/bin/python"))
		})
	}
}
