package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/results"
)

// testdata/format-1 holds what Mien stored from a clip of a drawn face. Every later release must open
// it, so these files are never made again: a new format gets a folder of its own.
func stored(t *testing.T, name string) string {
	dir := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format-1", name))))
	return dir
}

func TestTablesOfFormat1Open(t *testing.T) {
	t.Parallel()
	want := mien(t, 0, "summarize", stored(t, "arrow")).stdout.String()
	require.Regexp(t, `\ndrawn,`, want)
	for _, format := range []string{"arrow", "parquet", "csv", "jsonl"} {
		dir := stored(t, format)
		require.Equal(t, want, mien(t, 0, "summarize", dir).stdout.String(), format)
		mien(t, 0, "report", dir)
	}
	rows := kit.Rows(t, stored(t, "arrow"), "faces")
	require.Len(t, rows, 9)
	require.Equal(t, []any{"neutral", "happiness"}, []any{rows[0]["emotion"], rows[4]["emotion"]})
}

// addedLater are columns that the tests take for those of a later release.
var addedLater = []string{"quality", "valence", "static", "emotion", "au12", "landmarks", "micro", "error"}

// writeOlderPart copies a part to a path without the columns addedLater, or with null in them.
func writeOlderPart(t *testing.T, folder *results.Folder, from, to results.Part, asNull bool) {
	table, _ := codecs.TableNamed(folder.Run, from.Table())
	whole := table.Schema(folder.Run)
	table.Columns = slices.DeleteFunc(table.Columns, func(c codecs.Column) bool { return slices.Contains(addedLater, c.Name) })
	copyAs := func(from results.Part, schema *arrow.Schema) {
		var data strings.Builder
		writer, err := from.Format().NewWriter(&data, schema, false)
		require.NoError(t, err)
		require.NoError(t, from.Format().Read(string(from), schema, writer.Write))
		require.NoError(t, writer.Close())
		kit.Write(t, string(to), data.String())
	}
	copyAs(from, table.Schema(folder.Run))
	if asNull {
		copyAs(to, whole)
	}
}

// eachPart calls do with the parts of a folder.
func eachPart(t *testing.T, dir string, do func(*results.Folder, results.Part)) {
	folder, err := results.Open(dir)
	require.NoError(t, err)
	parts, err := results.Parts(dir, "")
	require.NoError(t, err)
	for _, part := range parts {
		do(folder, part)
	}
}

func TestCommandsReadWhatAFolderLacksAsNull(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"arrow", "parquet", "csv", "jsonl"} {
		var summaries, pages []string
		for _, asNull := range []bool{true, false} {
			dir := stored(t, format)
			eachPart(t, dir, func(folder *results.Folder, part results.Part) {
				writeOlderPart(t, folder, part, part, asNull)
			})
			require.NoError(t, os.RemoveAll(dir+"/episodes"))
			require.NoError(t, os.RemoveAll(dir+"/windows"))
			summaries = append(summaries, mien(t, 0, "summarize", dir).stdout.String())
			mien(t, 0, "report", dir)
			pages = append(pages, kit.Read(t, dir+"/report.html"))
		}
		require.Regexp(t, `\ndrawn,`, summaries[0], format)
		require.Equal(t, summaries[0], summaries[1], format)
		require.True(t, pages[0] == pages[1], format)
	}
}

// TestRecipesReadOldAndNewParts holds the recipes to what they print when the older parts have the newer
// columns, with null in them.
func TestRecipesReadOldAndNewParts(t *testing.T) {
	t.Parallel()
	var recipes string
	manual := kit.Read(t, kit.Root("docs", "analysis.md"))
	for _, block := range regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		recipes += strings.ReplaceAll(block[1], "interview.mp4", "drawn")
	}
	runs := map[string]string{"older first": "20200101T000000000Z-abcdef", "older last": "20400101T000000000Z-abcdef"}
	for order, run := range runs {
		var printed [][]string
		for _, asNull := range []bool{true, false} {
			root := t.TempDir()
			for name, format := range map[string]string{"results": "arrow", "parquet": "parquet"} {
				dir := filepath.Join(root, name)
				require.NoError(t, os.Rename(stored(t, format), dir))
				eachPart(t, dir, func(folder *results.Folder, part results.Part) {
					writeOlderPart(t, folder, part, results.NewPart(dir, part.Table(), 0, run, 1, part.Format()), asNull)
				})
			}
			address := freeAddress(t)
			start(t, "serve", root+"/results", "--address", address).says("serving")
			python := exec.Command("python", "-c", strings.ReplaceAll(recipes, "127.0.0.1:8815", address))
			python.Dir = root
			output := spawn(t, python).wait(0).stdout.String()
			require.Contains(t, output, "[18 rows x ", "Flight gives the rows of both parts")
			printed = append(printed, slices.Sorted(strings.Lines(output))) // Groups come in any order.
		}
		require.Equal(t, printed[0], printed[1], order)
	}
}

func TestFolderAndJournalOfFormat1AreCarriedOn(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"arrow", "killed"} {
		dir := stored(t, name)
		p := newPipeline(t, "sources: [{name: new, url: %q}]\nsinks: [{dir: %q}]", kit.Sample(t, kit.Portrait), dir)
		mien(t, 0, "run", "-f", p.file)
		streams := kit.By[string](kit.Rows(t, dir, "faces"), "stream")
		require.Len(t, streams["new"], 1)
		later := []string{"run", "arousal", "speaking", "zone", "au09", "au10", "au17"}
		require.Equal(t, kit.Without(kit.Rows(t, stored(t, "arrow"), "faces"), "run"), kit.Without(streams["drawn"], later...), name)
	}
}
