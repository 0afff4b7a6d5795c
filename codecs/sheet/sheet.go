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

// ErrNoHeader means that no row of a file is the header that was looked for.
var ErrNoHeader = errors.New("no row names the columns")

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
	text, err := openText(file, func(cells []string) bool { return placesOf(columns, cells) != nil })
	if errors.Is(err, ErrNoHeader) {
		var needed []string
		for _, column := range columns {
			if !strings.HasSuffix(column, "?") {
				needed = append(needed, firstName(column))
			}
		}
		return fmt.Errorf("%s: %w %s; add that header, and save the sheet as CSV UTF-8", path, err, strings.Join(needed, ", "))
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	places := placesOf(columns, text.header)
	for _, place := range places {
		repeats := func(cell string) bool { return plain(cell) == plain(text.header[place]) }
		if place >= 0 && slices.ContainsFunc(text.header[place+1:], repeats) {
			return fmt.Errorf("%s: two columns are named %q", path, text.header[place])
		}
	}
	return text.rows(path, columns, places, each)
}

// delimited is a sheet in text, whose header has been found.
type delimited struct {
	reader *csv.Reader
	header []string
	// line is the header's.
	line int
}

// openText finds the first row that is the header, under any separator.
func openText(file io.Reader, isHeader func(cells []string) bool) (*delimited, error) {
	const headerWithin = 64 << 10
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text := bufio.NewReaderSize(&lineFeeds{text: bufio.NewReader(decoded)}, headerWithin)
	start, err := text.Peek(headerWithin)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.HasPrefix(start, []byte(zipMagic)) || bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("it is a workbook; save the sheet as CSV UTF-8")
	}
	for _, separator := range ",;\t" {
		for reader := newReader(bytes.NewReader(start), separator); ; {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil && isHeader(cells) {
				line, _ := reader.FieldPos(0)
				return &delimited{newReader(text, separator), cells, line}, nil
			}
		}
	}
	return nil, ErrNoHeader
}

// rows calls each with the cells at some places of every row that is neither blank nor the header again.
// A place of -1 gives an empty cell.
func (d *delimited) rows(path string, columns []string, places []int, each func(Row) error) error {
	for {
		cells, err := d.reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		line, _ := d.reader.FieldPos(0)
		if line <= d.line || blank(cells) || slices.Equal(cells, d.header) {
			continue
		}
		row := Row{Line: line, columns: columns, separator: d.reader.Comma}
		if row.Cells, err = d.pick(cells, places); err == nil {
			err = each(row)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
}

func (d *delimited) pick(cells []string, places []int) ([]string, error) {
	if len(cells) > len(d.header) && !blank(cells[len(d.header):]) {
		return nil, fmt.Errorf("the row has %d cells, and the header %d; put quotes around a cell that holds %q",
			len(cells), len(d.header), d.reader.Comma)
	}
	picked := make([]string, len(places))
	for i, place := range places {
		if place >= 0 && place < len(cells) {
			picked[i] = strings.TrimSpace(cells[place])
		}
		if !utf8.ValidString(picked[i]) {
			return nil, errNotUTF8
		}
	}
	return picked, nil
}

var errNotUTF8 = errors.New("the row is not UTF-8; save the sheet as CSV UTF-8")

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

func firstName(column string) string { return strings.Split(strings.TrimSuffix(column, "?"), "|")[0] }

func plain(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(name, "_", " "))), "")
}

// placesOf returns the index of each column among a header's cells, or -1. It returns nil if the header lacks
// a column that is required.
func placesOf(columns, cells []string) (places []int) {
	for _, column := range columns {
		names, optional := strings.CutSuffix(column, "?")
		place := -1
		for name := range strings.SplitSeq(names, "|") {
			if place < 0 {
				place = slices.IndexFunc(cells, func(cell string) bool { return plain(cell) == plain(name) })
			}
		}
		if place < 0 && !optional {
			return nil
		}
		places = append(places, place)
	}
	return places
}

// Key returns what two names share if a person would call them the same.
func Key(name string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(strings.Join(strings.Fields(name), " "))), ".")
}
