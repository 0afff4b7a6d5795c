package format

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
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
	if err != nil || reader.ParquetReader().NumRows() == 0 {
		return err
	}
	var wanted []int
	for i, name := range columns {
		if slices.Contains(names(schema), name) {
			wanted = append(wanted, i)
		}
	}
	records, err := reader.GetRecordReader(context.Background(), wanted, nil)
	if err != nil {
		return err
	}
	defer records.Release()
	for err == nil {
		var record arrow.Record
		if record, err = records.Read(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = each(record)
		}
	}
	return err
}
