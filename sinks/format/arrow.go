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
	return arrowRecords(reader, each)
}

func filterArrow(file *os.File, to *filter) error {
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return err
	}
	defer reader.Close()
	writer, err := writeArrow(to.output, reader.Schema())
	if err != nil {
		return err
	}
	to.encoder = writer
	return arrowRecords(reader, to.record)
}

func arrowRecords(reader *ipc.FileReader, each func(arrow.Record) error) error {
	for i := range reader.NumRecords() {
		record, err := reader.Record(i)
		if err != nil {
			return err
		}
		if err := each(record); err != nil {
			return err
		}
	}
	return nil
}
