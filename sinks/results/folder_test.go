package results_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

// csvPart writes a part of a run, whose number is also that of its journal.
func csvPart(t *testing.T, dir, table string, run int, text string) {
	id := fmt.Sprintf("20300101T%09dZ-abcdef", run)
	kit.Write(t, string(results.NewPart(dir, table, 0, id, run, format.CSV)), text)
}

func TestWhatAFolderLacksIsNullOrHasNoRows(t *testing.T) {
	dir := t.TempDir()
	csvPart(t, dir, "faces", 1, "stream,p_calm\nold,0.5\n")
	csvPart(t, dir, "faces", 2, "stream,quality,landmarks,p_calm\nnew,0.75,\"[1,2]\",0.25\n")
	folder, err := results.Open(dir)
	require.NoError(t, err)
	var got [][]any
	require.NoError(t, folder.Scan("faces", []string{"quality", "landmarks", "p_calm", "p_other"}, func(row results.Row) error {
		got = append(got, []any{row.Known(0), row.Float(0), len(row.List(1)), row.Float(2), row.Known(3), row.Float(3)})
		return nil
	}))
	require.Equal(t, [][]any{{false, 0.0, 0, 0.5, false, 0.0}, {true, 0.75, 2, 0.25, false, 0.0}}, got)

	for _, table := range codecs.Tables(folder.Run)[2:] {
		require.NoError(t, folder.Scan(table.Name, []string{"stream"}, func(results.Row) error { return os.ErrExist }))
		all := func(results.Part) bool { return true }
		require.NoError(t, folder.Read(table, all, func(arrow.Record) error { return os.ErrExist }))
	}
}

func TestDescriptorsOfAllRunsAreColumns(t *testing.T) {
	dir := t.TempDir()
	csvPart(t, dir, "descriptors", 1, "stream,track,hog\n")
	csvPart(t, dir, "descriptors", 2, "stream,track,lbp\n")
	folder, err := results.Open(dir)
	require.NoError(t, err)
	require.Equal(t, []string{"hog", "lbp"}, folder.Run.Descriptors)
}
