package dataset

import (
	"compress/bzip2"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readCSV calls each with the named columns of every row that is not blank. A name that ends in ? is
// of a column that may be absent, and then reads as empty.
func readCSV(path string, columns []string, each func(values []string) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".bz2" {
		text = bzip2.NewReader(file)
	}
	reader := csv.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	header, err := reader.Read()
	if err != nil {
		return fmt.Errorf("%s has no header: %w", path, err)
	}
	places := make([]int, len(columns))
	for i, name := range columns {
		name, optional := strings.CutSuffix(name, "?")
		places[i] = slices.IndexFunc(header, func(h string) bool { return strings.EqualFold(strings.TrimSpace(h), name) })
		if places[i] < 0 && !optional {
			return fmt.Errorf("%s: the first line must name the columns, with commas between, and %q is not among them", path, name)
		}
	}
	values := make([]string, len(columns))
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for i, place := range places {
			if place >= 0 {
				values[i] = strings.TrimSpace(row[place])
			}
		}
		if strings.TrimSpace(strings.Join(row, "")) == "" {
			continue
		}
		if err := each(values); err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
}
