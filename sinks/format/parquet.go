package format

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

// writeParquet makes a row group of each record. Measured values seldom repeat, so only text has a
// dictionary, and only the columns that readers filter by have statistics.
func writeParquet(w *output, schema *arrow.Schema) (encoder, error) {
	properties := []parquet.WriterProperty{
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithCompressionLevel(1), parquet.WithDataPageSize(8 << 20),
		parquet.WithDictionaryDefault(false), parquet.WithStats(false),
	}
	for _, field := range schema.Fields() {
		if kind := field.Type.ID(); kind != arrow.FLOAT32 && kind != arrow.LIST {
			properties = append(properties, parquet.WithDictionaryFor(field.Name, kind == arrow.STRING), parquet.WithStatsFor(field.Name, true))
		}
	}
	return pqarrow.NewFileWriter(schema, w, parquet.NewWriterProperties(properties...), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
}

// openParquet returns a reader, and the names of the columns. Each of ours has one leaf.
func openParquet(f *os.File) (reader *pqarrow.FileReader, columns []string, err error) {
	raw, err := file.NewParquetReader(f)
	if err != nil {
		return nil, nil, err
	}
	for i := range raw.MetaData().Schema.NumColumns() {
		columns = append(columns, raw.MetaData().Schema.ColumnRoot(i).Name())
	}
	reader, err = pqarrow.NewFileReader(raw, pqarrow.ArrowReadProperties{BatchSize: batchRows}, memory.DefaultAllocator)
	return reader, columns, err
}

func parquetColumns(f *os.File) ([]string, error) {
	_, columns, err := openParquet(f)
	return columns, err
}

func readParquet(f *os.File, schema *arrow.Schema, each func(arrow.Record) error) error {
	reader, columns, err := openParquet(f)
	if err != nil {
		return err
	}
	var wanted []int
	for i, name := range columns {
		if schema.HasField(name) {
			wanted = append(wanted, i)
		}
	}
	if wanted == nil { // Any column tells the number of rows.
		wanted = []int{0}
	}
	return parquetRecords(reader, wanted, each)
}

func filterParquet(f *os.File, to *filter) error {
	reader, _, err := openParquet(f)
	if err != nil {
		return err
	}
	schema, err := writtenSchema(reader)
	if err != nil {
		return err
	}
	writer, err := writeParquet(to.output, schema)
	if err != nil {
		return err
	}
	to.encoder = writer
	return parquetRecords(reader, nil, func(record arrow.Record) error { return to.record(project(record, schema)) })
}

// writtenSchema returns the Arrow schema that the file was written from. The reader's own has more
// metadata, and other names for the elements of lists.
func writtenSchema(reader *pqarrow.FileReader) (*arrow.Schema, error) {
	encoded := reader.ParquetReader().MetaData().KeyValueMetadata().FindValue("ARROW:schema")
	if encoded == nil {
		return reader.Schema()
	}
	stream, err := ipc.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(*encoded)))
	if err != nil {
		return nil, err
	}
	defer stream.Release()
	return stream.Schema(), nil
}

// parquetRecords calls each with records of the columns at these places, or of all for nil.
func parquetRecords(reader *pqarrow.FileReader, columns []int, each func(arrow.Record) error) error {
	if reader.ParquetReader().NumRows() == 0 {
		return nil
	}
	records, err := reader.GetRecordReader(context.Background(), columns, nil)
	if err != nil {
		return err
	}
	defer records.Release()
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(record); err != nil {
			return err
		}
	}
}
