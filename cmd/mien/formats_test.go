package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// testdata/format-1 holds what Mien stored from a clip of a drawn face. Every later release must open
// it, so these files are never made again: a new format gets a folder of its own.
func stored(t *testing.T, name string) string {
	dir := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format-1", name))))
	return dir
}

func TestTablesOfFormat1Open(t *testing.T) {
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

func TestFolderAndJournalOfFormat1AreCarriedOn(t *testing.T) {
	for _, name := range []string{"arrow", "killed"} {
		dir := stored(t, name)
		p := newPipeline(t, "sources: [{name: new, url: %q}]\nsinks: [{dir: %q}]", kit.Sample(t, kit.Portrait), dir)
		mien(t, 0, "run", "-f", p.file)
		streams := kit.By[string](kit.Rows(t, dir, "faces"), "stream")
		require.Len(t, streams["new"], 1)
		require.Equal(t, kit.Without(kit.Rows(t, stored(t, "arrow"), "faces"), "run"), kit.Without(streams["drawn"], "run"), name)
	}
}
