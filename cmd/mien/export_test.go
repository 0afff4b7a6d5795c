package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/sinks/results"
)

func TestExportJoinsOldAndNewPartsOfEveryFormat(t *testing.T) {
	t.Parallel()
	exported := func(format string, asNull bool) string {
		dir := stored(t, format)
		eachPart(t, dir, func(folder *results.Folder, part results.Part) {
			older := results.NewPart(dir, part.Table(), 0, "20200101T000000000Z-abcdef", 0, part.Format())
			writeOlderPart(t, folder, part, older, asNull)
		})
		return mien(t, 0, "export", dir).stdout.String()
	}
	want := exported("arrow", true)
	require.Equal(t, 1+9+9, strings.Count(want, "\n"))
	require.Contains(t, want, ",happiness,")
	for _, format := range []string{"arrow", "parquet", "csv", "jsonl"} {
		got := exported(format, false)
		require.Equal(t, withoutRuns(want), withoutRuns(got), format)
	}
}

func withoutRuns(csv string) (rows []string) {
	for line := range strings.Lines(csv) {
		_, row, _ := strings.Cut(line, ",")
		rows = append(rows, row)
	}
	return rows
}

func TestExportOfWhatAFolderLacks(t *testing.T) {
	t.Parallel()
	dir := stored(t, "arrow")
	require.Regexp(t, `^\x{FEFF}run,stream,time,track,person,.*\n$`, mien(t, 0, "export", dir, "--table", "tracks").stdout.String())
	require.Contains(t, mien(t, exitUsage, "export", dir, "--format", "xlsx").stderr.String(), "--format must be")

	parts, err := results.Parts(dir, "faces")
	require.NoError(t, err)
	require.NoError(t, os.Truncate(string(parts[0]), 100))
	require.Contains(t, mien(t, exitFailed, "export", dir).stderr.String(), string(parts[0])+" cannot be read")
}
