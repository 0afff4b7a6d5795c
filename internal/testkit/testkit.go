// Package testkit gives tests their samples, and reads what a run wrote.
package testkit

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the generated files that tests compare with")

// Root returns a path within the repository.
func Root(parts ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", ".."}, parts...)...)
}

// The samples that make fetches.
const (
	Clip       = "WolfgangLanger_Pexels.mp4" // one face, 640×360, 472 frames at 23.976 a second
	Portrait   = "single_face.jpg"
	Group      = "multi_face.jpg" // five faces
	NoFace     = "no_face.mp4"    // 95 frames
	FaceLeaves = "face_noface.mov"
)

// Sample returns the path of a sample.
func Sample(t testing.TB, name string) string {
	path := Root(".deps", "samples", name)
	require.FileExists(t, path, "make test fetches the samples")
	return path
}

// Data returns a path within the data sets, or skips the test if they are not there.
func Data(t testing.TB, name string) string {
	path := filepath.Join(os.Getenv("MIEN_DATA"), name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("skipped: MIEN_DATA has no %s", name)
	}
	return path
}

// Long reports whether the tests are to run at their full size.
func Long() bool { return os.Getenv("MIEN_TRIALS") == "long" }

// NeedLong skips a test that runs only at full size.
func NeedLong(t testing.TB) {
	if !Long() {
		t.Skip("it takes long, and runs with MIEN_TRIALS=long")
	}
}

// FFmpeg makes a file with this name in a temporary folder, and returns its path.
func FFmpeg(t testing.TB, name string, args ...string) string {
	path := filepath.Join(t.TempDir(), name)
	args = append(append([]string{"-v", "error"}, args...), "file:"+path)
	output, err := exec.CommandContext(t.Context(), "ffmpeg", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// Write makes a file, and the folders above it, and returns its path.
func Write(t testing.TB, path, content string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// Read returns a file's content.
func Read(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// Generated returns the content of a committed file that is made from code. With -update, it first
// writes the given content there.
func Generated(t testing.TB, path, content string) string {
	if *update {
		Write(t, path, content)
	}
	return Read(t, path)
}

// Reference checks that a page of the manual ends with this text, after its marker.
func Reference(t testing.TB, page, text string) {
	const marker = "<!-- generated -->\n"
	path := Root("docs", page)
	prose, _, _ := strings.Cut(Read(t, path), marker)
	want := prose + marker + "\n" + text
	require.Equal(t, want, Generated(t, path, want), "run this test with -update")
}

// SoftwareGPU makes the webgpu device run on Mesa's software Vulkan, unless VK_DRIVER_FILES names a driver.
func SoftwareGPU(t testing.TB) {
	if os.Getenv("VK_DRIVER_FILES") == "" {
		drivers, err := filepath.Glob(Root(".deps/tools/share/vulkan/icd.d/lvp_icd*.json"))
		require.NoError(t, err)
		require.NotEmpty(t, drivers, "make test installs it")
		t.Setenv("VK_DRIVER_FILES", drivers[0])
		t.Setenv("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")
	}
}
