package destination

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// note is a kind whose own files say "ours".
var note = Kind{Extensions: []string{".csv", ".json"}, Own: func(path string) bool {
	content, _ := os.ReadFile(path)
	return string(content) == "ours"
}}

func ours(file *os.File) error {
	_, err := file.WriteString("ours")
	return err
}

// listing has the mode and content of everything in the current folder.
func listing(t *testing.T) map[string]string {
	all := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		all[path] = entry.Type().String()
		if entry.Type().IsRegular() {
			all[path] += kit.Read(t, path)
		}
		return err
	}))
	return all
}

func TestSomePlacesAreNeverWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	const part = "part-20270104T113227405Z-ee730a-000001.csv"
	for _, path := range []string{
		"input.csv", "video.mpg", "folder.csv/a", "out/.mien/state.json", "out/faces/" + part,
		"out/frames/date=2027-01-04/" + part, "out/episodes/a", "copy/runs/20270104T113227405Z-ee730a.json", "moved/" + part,
	} {
		kit.Write(t, path, "ours")
	}
	for link, target := range map[string]string{
		"soft.csv": "input.csv", "video.csv": "video.mpg", "dangling.csv": "gone.csv", "loop.csv": "loop.csv",
		"part.csv": "out/faces/" + part, "table": "out/episodes", "day": "out/frames/date=2027-01-04",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	require.NoError(t, os.Link("input.csv", "hard.csv"))
	require.NoError(t, syscall.Mkfifo("pipe.csv", 0o600))
	before := listing(t)

	for path, cause := range map[string]string{
		"input.csv":            "is an input",
		"out/../input.csv":     "is an input",
		"soft.csv":             "is an input",
		"hard.csv":             "is an input",
		"video.mpg":            "must end in .csv or .json",
		"new":                  "must end in",
		"new.csv/":             "must end in",
		"":                     "must end in",
		"-":                    "cannot go to standard output",
		"video.csv":            "another kind of file",
		"dangling.csv":         "leads to no file",
		"loop.csv":             "too many levels",
		"folder.csv":           "is a folder",
		"pipe.csv":             "a pipe",
		"gone/new.csv":         "cannot write gone/new.csv: no such file",
		"video.mpg/new.csv":    "not a directory",
		"out/faces/" + part:    "results folder",
		"part.csv":             "results folder",
		"out/faces/new.csv":    "results folder",
		"out/episodes/new.csv": "results folder",
		"table/new.csv":        "results folder",
		"day/../new.csv":       "results folder",
		"out/.mien/state.json": "results folder",
		"copy/runs/new.json":   "results folder",
		"moved/new.csv":        "results folder",
	} {
		file := File{Path: path, Kind: note, Overwrite: true, Inputs: []string{"", "missing.csv", "input.csv"}}
		require.ErrorContains(t, file.Check(), cause, path)
		require.ErrorContains(t, file.Write(ours), cause, path)
	}
	require.Equal(t, before, listing(t))

	require.NoError(t, os.Mkdir("faces", 0o777))
	for _, path := range []string{"out/new.csv", "faces/new.csv", "NEW.CSV", "./-.csv"} {
		require.NoError(t, File{Path: path, Kind: note}.Write(ours))
		require.Equal(t, "ours", kit.Read(t, path))
	}
}

func TestAUsersFileIsReplacedOnlyOnRequest(t *testing.T) {
	t.Chdir(t.TempDir())
	file := File{Path: kit.Write(t, "a.csv", "theirs"), Kind: note}
	require.ErrorContains(t, file.Check(), "--overwrite")
	require.ErrorContains(t, file.Write(ours), "--overwrite")

	told := File{Path: "a.csv", Kind: note, Overwrite: true}
	before := listing(t)
	require.NoError(t, told.Check())
	require.ErrorIs(t, told.Write(func(*os.File) error { return errors.ErrUnsupported }), errors.ErrUnsupported)
	require.Equal(t, before, listing(t), "neither a check nor a failure changes anything")
	require.NoError(t, told.Write(ours))
	require.NoError(t, file.Write(ours), "the file is now its own")

	kit.Write(t, "a.csv", "")
	require.NoError(t, file.Write(ours), "an empty file holds nothing to lose")

	err := file.Write(func(pending *os.File) error {
		kit.Write(t, "a.csv", "saved meanwhile")
		return ours(pending)
	})
	require.ErrorContains(t, err, "--overwrite")
	require.Equal(t, "saved meanwhile", kit.Read(t, "a.csv"))
}

func TestAReplacedFileKeepsItsModeAndItsLink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink(kit.Write(t, "far/a.csv", "theirs"), "link.csv"))
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o440} {
		require.NoError(t, os.Chmod("far/a.csv", mode))
		err := File{Path: "link.csv", Kind: note, Overwrite: true}.Write(func(pending *os.File) error {
			info, err := pending.Stat()
			require.NoError(t, err)
			require.Equal(t, mode|0o600, info.Mode(), "others cannot read more while it is written")
			return os.WriteFile(pending.Name(), []byte("ours"), 0)
		})
		require.NoError(t, err)
		info, err := os.Stat("far/a.csv")
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode())
		require.Equal(t, "ours", kit.Read(t, "far/a.csv"))
	}
}
