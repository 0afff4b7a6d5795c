package format

import (
	"os"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

func writeArrow(w *output, schema *arrow.Schema) (encoder, error) {
	if w.piped {
		return ipc.NewWriter(w, ipc.WithSchema(schema)), nil
	}
	return ipc.NewFileWriter(w, ipc.WithSchema(schema))
}

func arrowColumns(file *os.File) ([]string, error) {
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return nil, err
	}
	return names(reader.Schema()), reader.Close()
}

func readArrow(file *os.File, _ *arrow.Schema, each func(arrow.Record) error) error {
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return err
	}
	defer reader.Close()
	for i := 0; i < reader.NumRecords() && err == nil; i++ {
		var record arrow.Record
		if record, err = reader.Record(i); err == nil {
			err = each(record)
		}
	}
	return err
}
