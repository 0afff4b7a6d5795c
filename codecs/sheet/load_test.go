package sheet_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"mien/codecs/sheet"
	kit "mien/internal/testkit"
)

func hasOnset(cells []string) bool { return slices.Contains(cells, "onset") }

func TestAWorkbookIsReadAsItsAuthorMeantIt(t *testing.T) {
	book := excelize.NewFile()
	for _, tab := range []string{"trials", "old"} {
		_, err := book.NewSheet(tab)
		require.NoError(t, err)
		require.NoError(t, book.SetSheetRow(tab, "B3", &[]any{"id", "onset"}))
	}
	require.NoError(t, book.SetSheetVisible("old", false))
	require.NoError(t, book.SetCellValue("trials", "A1", "Study 1"))
	cells := []struct {
		value   any
		format  string
		seconds float64
	}{
		{1.2345, "0.0", 1.2345}, {1500, "#,##0", 1500}, {75.5 / 86400, "mm:ss.0", 75.5}, {3675.0 / 86400, "[h]:mm:ss", 3675},
		{75.0 / 1440, "h:mm", 75}, // Typed as 1:15, which a spreadsheet takes for hours.
		{"2,5", "@", 2.5},
	}
	put := func(column, row int, value any, format string) {
		name, err := excelize.CoordinatesToCellName(column, row)
		require.NoError(t, err)
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		require.NoError(t, err)
		require.NoError(t, book.SetCellValue("trials", name, value))
		require.NoError(t, book.SetCellStyle("trials", name, name, style))
	}
	for i, cell := range cells {
		put(2, 5+i, 7, "000")
		put(3, 5+i, cell.value, cell.format)
	}
	path := t.TempDir() + "/a.xlsx"
	require.NoError(t, book.SaveAs(path))

	tables, err := sheet.Load(path, hasOnset)
	require.NoError(t, err)
	require.Len(t, tables, 1)
	require.Equal(t, path+"[trials]", tables[0].Name())
	require.Len(t, tables[0].Rows, len(cells))
	for i, row := range tables[0].Rows {
		seconds, err := row.Seconds(2, 1)
		require.NoError(t, err)
		require.Equal(t, []any{5 + i, "007", cells[i].seconds}, []any{row.Line, row.Cells[1], seconds})
	}
}

func TestFilesThatAreNoSheetAreRefused(t *testing.T) {
	for text, message := range map[string]string{
		"PK\x03\x04 cut off":      "cannot be read as an .xlsx workbook",
		"\xd0\xcf\x11\xe0 an xls": "save the sheet as CSV",
		"a,b\n1,2\n":              "no row names the columns",
		"onset,Gr\xf6\xdfe\n1,2":  "not UTF-8",
	} {
		_, err := sheet.Load(kit.Write(t, t.TempDir()+"/a", text), hasOnset)
		require.ErrorContains(t, err, message)
	}
}
