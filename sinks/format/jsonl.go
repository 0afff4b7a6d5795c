package format

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
)

func writeJSONL(w *output, schema *arrow.Schema) (encoder, error) {
	l, opening := &lines{w: w, end: "}\n", null: "null", text: jsonText, timeQuote: `"`}, "{"
	for _, name := range names(schema) {
		l.before, opening = append(l.before, string(jsonText([]byte(opening), name))+":"), ","
	}
	return l, nil
}

func jsonColumns(file *os.File) (columns []string, err error) {
	decoder := json.NewDecoder(file)
	if _, err = decoder.Token(); errors.Is(err, io.EOF) {
		return nil, nil
	}
	for err == nil && decoder.More() {
		var key json.Token
		if key, err = decoder.Token(); err == nil {
			columns, err = append(columns, key.(string)), decoder.Decode(new(any))
		}
	}
	return columns, err
}

func readJSONL(file *os.File, schema *arrow.Schema, each func(arrow.Record) error) error {
	decoder, fields := json.NewDecoder(file), names(schema)
	return readText(schema, each, func(b *array.RecordBuilder) error {
		var row map[string]json.RawMessage
		if err := decoder.Decode(&row); err != nil {
			return err
		}
		for i, name := range fields {
			var text string
			if raw := row[name]; len(raw) > 0 && raw[0] != '"' && string(raw) != "null" {
				text = string(raw)
			} else if err := json.Unmarshal(raw, &text); err != nil {
				return errors.New("a row lacks the column " + name)
			}
			if err := appendText(b.Field(i), text); err != nil {
				return err
			}
		}
		return nil
	})
}
