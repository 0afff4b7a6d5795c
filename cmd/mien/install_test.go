package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func TestInstalledMienMovesAndLoadsNothingOfTheCheckout(t *testing.T) {
	t.Parallel()
	require.FileExists(t, kit.Root("bin", "mien"), "make test builds it")
	prefix, moved := t.TempDir()+"/prefix", t.TempDir()+"/another place"
	bundle := exec.Command("go", "run", "./internal/bundle", prefix)
	bundle.Dir = kit.Root()
	spawn(t, bundle).wait(0)
	require.NoError(t, os.Rename(prefix, moved))
	for _, name := range []string{"NOTICE", "licenses/onnxruntime/ThirdPartyNotices.txt", "licenses/mediapipe/LICENSE", "licenses/go/gocv.io/x/gocv/LICENSE.txt"} {
		require.FileExists(t, filepath.Join(moved, "share/doc/mien", name))
	}
	require.Contains(t, kit.Read(t, moved+"/share/doc/mien/licenses/VERSIONS"), "GPL")

	// A run loads this library only for a webcam.
	webcams, err := filepath.Glob(moved + "/lib/mien/libavdevice.so.*")
	require.NoError(t, err)
	require.Len(t, webcams, 1)
	require.NotContains(t, spawn(t, exec.Command("ldd", webcams[0])).wait(0).stdout.String(), "not found")

	link, dir := t.TempDir()+"/mien", t.TempDir()
	require.NoError(t, os.Symlink(moved+"/bin/mien", link))
	run := exec.Command(link, "run", excerpt(t, "a.mp4", "1"), "-o", dir)
	run.Env = []string{"LD_DEBUG=files"}
	loaded := spawn(t, run).wait(0).stderr.String()
	eachFrameOnce(t, dir, 24)
	require.Contains(t, loaded, "lib/mien/libonnxruntime.so")
	require.NotRegexp(t, `calling init: .*\.deps`, loaded)
}
