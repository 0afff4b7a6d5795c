package format

import (
	"encoding/csv"
	"fmt"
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

func openCSV(file *os.File) (reader *csv.Reader, header []string, err error) {
	reader = csv.NewReader(file)
	if header, err = reader.Read(); err == nil {
		header[0], reader.ReuseRecord = strings.TrimPrefix(header[0], byteOrderMark), true
	}
	return reader, header, err
}

func csvColumns(file *os.File) ([]string, error) {
	_, header, err := openCSV(file)
	return header, err
}

func readCSV(file *os.File, schema *arrow.Schema, each func(arrow.Record) error) error {
	reader, header, err := openCSV(file)
	if err != nil {
		return err
	}
	var places []int
	for _, name := range names(schema) {
		if places = append(places, slices.Index(header, name)); !slices.Contains(header, name) {
			return fmt.Errorf("it lacks the column %s", name)
		}
	}
	return readText(schema, each, func(b *array.RecordBuilder) error {
		cells, err := reader.Read()
		for i := 0; i < len(places) && err == nil; i++ {
			text := cells[places[i]]
			if formula(text) {
				text = strings.TrimPrefix(text, "'")
			}
			err = appendText(b.Field(i), text)
		}
		return err
	})
}
