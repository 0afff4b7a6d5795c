package format

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

// byteOrderMark tells a spreadsheet that a file is UTF-8.
const byteOrderMark = "\uFEFF"

// formula reports whether a spreadsheet would compute a cell, or would once its apostrophes are gone.
func formula(text string) bool {
	text = strings.TrimLeft(text, "' ")
	return text != "" && strings.ContainsRune("=+-@\t\r\n", rune(text[0]))
}

// csvText puts an apostrophe before what would be taken for a formula.
func csvText(line []byte, value string) []byte {
	if formula(value) {
		value = "'" + value
	}
	if strings.ContainsAny(value, "\",;\t\r\n") || strings.TrimSpace(value) != value {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return append(line, value...)
}

func writeCSV(w *output, schema *arrow.Schema) (encoder, error) {
	l, separator := &lines{w: w, end: "\n", text: csvText, listQuote: `"`}, ""
	header := []byte(byteOrderMark)
	for _, name := range names(schema) {
		header = csvText(append(header, separator...), name)
		l.before, separator = append(l.before, separator), ","
	}
	_, err := w.Write(append(header, l.end...))
	return l, err
}

// csvReader reads a file's rows, each with the bytes that it came from.
type csvReader struct {
	reader *csv.Reader
	// ahead has the bytes that reader has taken, and that next has not yet returned.
	ahead  bytes.Buffer
	offset int64
	header []string
}

// openCSV also returns the header's bytes, which are valid until the first call of next.
func openCSV(file *os.File) (*csvReader, []byte, error) {
	r := new(csvReader)
	r.reader = csv.NewReader(io.TeeReader(file, &r.ahead))
	header, text, err := r.next()
	if err != nil {
		return nil, nil, err
	}
	header[0] = strings.TrimPrefix(header[0], byteOrderMark)
	r.header = header
	r.reader.ReuseRecord = true
	return r, text, nil
}

// next returns a row, which is valid until the next call. A line with no end was cut short, and its
// last cell may be wrong.
func (r *csvReader) next() (cells []string, text []byte, err error) {
	cells, err = r.reader.Read()
	if err != nil {
		return nil, nil, err
	}
	text = r.ahead.Next(int(r.reader.InputOffset() - r.offset))
	r.offset = r.reader.InputOffset()
	if !bytes.HasSuffix(text, []byte("\n")) {
		return nil, nil, errCutShort
	}
	return cells, text, nil
}

// csvValue undoes csvText's apostrophe.
func csvValue(cell string) string {
	if formula(cell) {
		return strings.TrimPrefix(cell, "'")
	}
	return cell
}

func csvColumns(file *os.File) ([]string, error) {
	reader, _, err := openCSV(file)
	if err != nil {
		return nil, err
	}
	return reader.header, nil
}

func readCSV(file *os.File, schema *arrow.Schema, each func(arrow.Record) error) error {
	reader, _, err := openCSV(file)
	if err != nil {
		return err
	}
	var places []int
	for _, name := range names(schema) {
		places = append(places, slices.Index(reader.header, name))
	}
	return readText(schema, each, func(b *array.RecordBuilder) error {
		cells, _, err := reader.next()
		if err != nil {
			return err
		}
		for i, place := range places {
			text := ""
			if place >= 0 {
				text = csvValue(cells[place])
			}
			if err := appendText(b.Field(i), text); err != nil {
				return err
			}
		}
		return nil
	})
}

func filterCSV(file *os.File, to *filter) error {
	reader, header, err := openCSV(file)
	if err != nil {
		return err
	}
	place := slices.Index(reader.header, streamColumn)
	if place < 0 {
		return errNoStream
	}
	if _, err := to.output.Write(header); err != nil {
		return err
	}
	for {
		cells, text, err := reader.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := to.line(csvValue(cells[place]), text); err != nil {
			return err
		}
	}
}
