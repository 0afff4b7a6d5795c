package main

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
)

// smallBundle has a program that needs a library in a folder of its own. The library calls getentropy,
// which came with glibc 2.25, and the program starts by __libc_start_main, which was renewed in 2.34.
func smallBundle(t *testing.T) string {
	dir := t.TempDir()
	compile := func(output, source string, flags ...string) {
		output = kit.Write(t, filepath.Join(dir, output), "")
		command := exec.Command("gcc", append([]string{"-o", output, "-x", "c", "-"}, flags...)...)
		command.Stdin = strings.NewReader(source)
		said, err := command.CombinedOutput()
		require.NoError(t, err, "%s", said)
	}
	compile("lib/mien/own/libown.so", "#include <unistd.h>\nint own(void) { char c; return getentropy(&c, 1); }", "-shared", "-fPIC")
	compile("bin/mien", "int own(void); int main(void) { return own(); }", "-L"+dir+"/lib/mien/own", "-lown")
	kit.Write(t, dir+"/share/doc/a, b.txt", "text")
	return dir
}

func TestTagFollowsFromWhatTheCodeNeeds(t *testing.T) {
	dir := smallBundle(t)
	tag := func() string {
		tag, err := platformTag(os.DirFS(dir))
		require.NoError(t, err)
		return tag
	}
	require.Equal(t, "manylinux_2_34_x86_64", tag())

	program := kit.Read(t, dir+"/bin/mien")
	require.NoError(t, os.Rename(dir+"/lib/mien/own/libown.so", dir+"/bin/mien"))
	require.Equal(t, "manylinux_2_25_x86_64", tag())

	kit.Write(t, dir+"/bin/mien", program)
	require.Equal(t, "linux_x86_64", tag(), "its library is no longer in the bundle")
}

func TestWheelListsEachOfItsFiles(t *testing.T) {
	path, err := pack(os.DirFS(kit.Root()), os.DirFS(smallBundle(t)), t.TempDir())
	require.NoError(t, err)
	require.Equal(t, "mien-"+codecs.Release()+"-py3-none-manylinux_2_34_x86_64.whl", filepath.Base(path))
	wheel, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer wheel.Close()

	record, err := wheel.Open("mien-" + codecs.Release() + ".dist-info/RECORD")
	require.NoError(t, err)
	rows, err := csv.NewReader(record).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, len(wheel.File))
	for _, row := range rows[:len(rows)-1] { // The last is the list itself.
		content, err := fs.ReadFile(wheel, row[0])
		require.NoError(t, err)
		sum := sha256.Sum256(content)
		require.Equal(t, []string{"sha256=" + base64.RawURLEncoding.EncodeToString(sum[:]), strconv.Itoa(len(content))}, row[1:])
		require.NotContains(t, row[0], "__pycache__")
	}
	for name, mode := range map[string]fs.FileMode{"mien/bundle/bin/mien": executable, "mien/py.typed": plain} {
		info, err := fs.Stat(wheel, name)
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode(), name)
	}
}
