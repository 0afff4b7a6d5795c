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
			text, err := jsonValue(row[name])
			if err != nil {
				return err
			}
			if err := appendText(b.Field(i), text); err != nil {
				return err
			}
		}
		return nil
	})
}

// jsonValue returns a value's text, which is empty if the value is null or absent.
func jsonValue(raw json.RawMessage) (text string, err error) {
	switch {
	case len(raw) == 0 || string(raw) == "null":
	case raw[0] == '"':
		err = json.Unmarshal(raw, &text)
	default:
		text = string(raw)
	}
	return text, err
}

func filterJSONL(file *os.File, to *filter) error {
	decoder := json.NewDecoder(file)
	for {
		var line json.RawMessage
		err := decoder.Decode(&line)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var row struct{ Stream string }
		if err := json.Unmarshal(line, &row); err != nil {
			return err
		}
		if err := to.line(row.Stream, append(line, '\n')); err != nil {
			return err
		}
	}
}
