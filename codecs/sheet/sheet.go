// Package sheet reads tables that people have saved from a spreadsheet or typed.
package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Row has the cells of the columns that were asked for, in that order and without spaces around them.
type Row struct {
	Cells []string
	Line  int

	columns   []string
	separator rune
}

// Read calls each for every row that is not blank. A column is asked for as "name|other name", and
// with ? after it if it may be absent. Case, spaces and underscores in the header do not count. Cells
// are parted by commas, semicolons or tabs, and a title may stand above the header.
func Read(path string, columns []string, each func(Row) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".bz2" {
		text = bzip2.NewReader(file)
	}
	return Parse(path, text, columns, each)
}

// Parse is Read for a file that is open.
func Parse(path string, file io.Reader, columns []string, each func(Row) error) error {
	const headerWithin = 64 << 10
	text := bufio.NewReaderSize(&lineFeeds{text: bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))}, headerWithin)
	start, err := text.Peek(headerWithin)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	h, err := findHeader(start, columns)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for reader := newReader(text, h.separator); ; {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if line, _ := reader.FieldPos(0); line > h.line && !blank(cells) && !slices.Equal(cells, h.cells) {
			if err := h.pass(cells, Row{Line: line, columns: columns, separator: h.separator}, each); err != nil {
				return fmt.Errorf("%s:%d: %w", path, line, err)
			}
		}
	}
}

// lineFeeds ends with a line feed the lines that "CSV (Macintosh)" ends with a carriage return alone.
type lineFeeds struct{ text *bufio.Reader }

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.text.Read(p)
	next, peekErr := l.text.Peek(1)
	for i, c := range p[:n] {
		if c == '\r' && (i+1 < n && p[i+1] != '\n' || i+1 == n && string(next) != "\n") {
			p[i] = '\n'
		}
	}
	return n, cmp.Or(err, peekErr)
}

func newReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

type header struct {
	separator rune
	line      int
	cells     []string
	// places has the index of each column that was asked for, or -1.
	places []int
}

// findHeader returns the first row that names the columns, under any separator.
func findHeader(start []byte, columns []string) (h header, err error) {
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")) {
		return h, errors.New("it is a workbook; save the sheet as CSV UTF-8")
	}
	for _, h.separator = range ",;\t" {
		for reader := newReader(bytes.NewReader(start), h.separator); ; {
			if h.cells, err = reader.Read(); errors.Is(err, io.EOF) {
				break
			} else if err == nil && h.match(columns) {
				h.line, _ = reader.FieldPos(0)
				return h, h.checkRepeats()
			}
		}
	}
	var needed []string
	for _, column := range columns {
		if !strings.HasSuffix(column, "?") {
			needed = append(needed, firstName(column))
		}
	}
	return h, fmt.Errorf("no row names the columns %s; add that header, and save the sheet as CSV UTF-8", strings.Join(needed, ", "))
}

func firstName(column string) string { return strings.Split(strings.TrimSuffix(column, "?"), "|")[0] }

func plain(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(name, "_", " "))), "")
}

func (h *header) match(columns []string) bool {
	h.places = nil
	for _, column := range columns {
		names, optional := strings.CutSuffix(column, "?")
		place := -1
		for name := range strings.SplitSeq(names, "|") {
			if place < 0 {
				place = slices.IndexFunc(h.cells, func(cell string) bool { return plain(cell) == plain(name) })
			}
		}
		if h.places = append(h.places, place); place < 0 && !optional {
			return false
		}
	}
	return true
}

func (h header) checkRepeats() error {
	for _, place := range h.places {
		if place >= 0 && slices.ContainsFunc(h.cells[place+1:], func(cell string) bool { return plain(cell) == plain(h.cells[place]) }) {
			return fmt.Errorf("two columns are named %q", h.cells[place])
		}
	}
	return nil
}

func (h header) pass(cells []string, row Row, each func(Row) error) error {
	if len(cells) > len(h.cells) && !blank(cells[len(h.cells):]) {
		return fmt.Errorf("the row has %d cells, and the header %d; put quotes around a cell that holds %q", len(cells), len(h.cells), h.separator)
	}
	row.Cells = make([]string, len(h.places))
	for i, place := range h.places {
		if place >= 0 && place < len(cells) {
			row.Cells[i] = strings.TrimSpace(cells[place])
		}
		if !utf8.ValidString(row.Cells[i]) {
			return errors.New("the row is not UTF-8; save the sheet as CSV UTF-8")
		}
	}
	return each(row)
}

// Key returns what two names share if a person would call them the same.
func Key(name string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(strings.Join(strings.Fields(name), " "))), ".")
}
