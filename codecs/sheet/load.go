package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const (
	zipMagic = "PK\x03\x04"
	// maxBytes bounds a file that Load reads, and what a workbook unpacks to.
	maxBytes = 64 << 20
	// maxCells bounds a workbook's tab, whose empty cells take no bytes.
	maxCells = 10_000_000
)

// Table is a whole sheet. Each row has a cell for each column of the header.
type Table struct {
	Path string
	// Tab is empty unless the sheet is in a workbook.
	Tab    string
	Header []string
	Rows   []Row
}

// Name tells the sheet from others in a message.
func (t Table) Name() string {
	if t.Tab == "" {
		return t.Path
	}
	return t.Path + "[" + t.Tab + "]"
}

// Load reads a sheet in text, as Read does, or each visible tab of an .xlsx workbook that has a header.
// It returns ErrNoHeader if there is none.
func Load(path string, isHeader func(cells []string) bool) ([]Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MB for a sheet", path, maxBytes>>20)
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return loadWorkbook(path, data, isHeader)
	}
	text, err := openText(bytes.NewReader(data), isHeader)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	table := Table{Path: path, Header: trimmed(text.header)}
	if !utf8.ValidString(strings.Join(table.Header, "")) {
		return nil, fmt.Errorf("%s:%d: %w", path, text.line, errNotUTF8)
	}
	places := make([]int, len(table.Header))
	for i := range places {
		places[i] = i
	}
	err = text.rows(path, table.Header, places, func(row Row) error {
		table.Rows = append(table.Rows, row)
		return nil
	})
	return []Table{table}, err
}

func trimmed(cells []string) (all []string) {
	for _, cell := range cells {
		all = append(all, strings.TrimSpace(cell))
	}
	return all
}

func loadWorkbook(path string, data []byte, isHeader func([]string) bool) (tables []Table, err error) {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as an .xlsx workbook of up to %d MB (%w); save the sheet as CSV UTF-8", path, maxBytes>>20, err)
	}
	defer book.Close()
	for _, tab := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(tab); !visible {
			continue
		}
		table := Table{Path: path, Tab: tab}
		if err := table.readTab(book, isHeader); err != nil {
			return nil, fmt.Errorf("%s: %w", table.Name(), err)
		}
		if table.Header != nil {
			tables = append(tables, table)
		}
	}
	if tables == nil {
		return nil, fmt.Errorf("%s: %w", path, ErrNoHeader)
	}
	return tables, nil
}

// readTab reads a tab twice over: as it is shown, and as it is stored.
func (t *Table) readTab(book *excelize.File, isHeader func([]string) bool) error {
	shownRows, shownErr := book.Rows(t.Tab)
	storedRows, storedErr := book.Rows(t.Tab)
	if err := errors.Join(shownErr, storedErr); err != nil {
		return err
	}
	defer shownRows.Close()
	defer storedRows.Close()
	for line, count := 1, 0; shownRows.Next() && storedRows.Next(); line++ {
		shown, shownErr := shownRows.Columns()
		stored, storedErr := storedRows.Columns(excelize.Options{RawCellValue: true})
		if err := errors.Join(shownErr, storedErr); err != nil {
			return err
		}
		for i := range min(len(shown), len(stored)) {
			shown[i] = inFull(shown[i], stored[i])
		}
		switch cells := trimmed(shown); {
		case blank(cells) || slices.Equal(cells, t.Header):
			continue
		case t.Header != nil:
			row := Row{Line: line, columns: t.Header, Cells: make([]string, len(t.Header))}
			copy(row.Cells, cells)
			t.Rows = append(t.Rows, row)
		case isHeader(cells):
			t.Header = cells
		}
		if count += max(len(shown), len(t.Header)); count > maxCells {
			return fmt.Errorf("it has more than the limit of %d cells", maxCells)
		}
	}
	return shownRows.Error()
}

// inFull returns a cell as it is shown, as 1:15 or 007, unless that rounds a number or groups its digits.
func inFull(shown, stored string) string {
	value, storedErr := strconv.ParseFloat(stored, 64)
	rounded, shownErr := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(shown), ",", ""), 64)
	if storedErr != nil || shownErr != nil || rounded == value && !strings.Contains(shown, ",") {
		return shown
	}
	const digits = 15 // Spreadsheets keep no more, and store 0.1 as 0.10000000000000001.
	return strconv.FormatFloat(value, 'g', digits, 64)
}
