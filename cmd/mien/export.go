package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/sinks/format"
	"mien/sinks/results"
)

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export DIR",
		Short: "Write one table of a folder to standard output",
		Long: `Write all the parts of one table to standard output, whatever format they are stored in. A column that an
older part lacks is null, and a table that the folder lacks has no rows.`,
		Example: `  mien export results > faces.csv
  mien export results --table episodes --format parquet > episodes.parquet`,
	}
	name := command.Flags().String("table", "faces", "the table's `name`")
	kind := command.Flags().String("format", string(format.CSV), "the `format`: csv, jsonl, arrow (an IPC stream) or parquet")
	return onResults(command, func(folder *results.Folder) error {
		if !format.Format(*kind).Known() {
			return errors.New("--format must be arrow, parquet, csv or jsonl")
		}
		var names []string
		for _, table := range codecs.Tables(folder.Run) {
			if table.Name == *name {
				return failed(export(command.Context(), folder, table, format.Format(*kind)))
			}
			names = append(names, table.Name)
		}
		return fmt.Errorf("there is no table %q; the tables are %s", *name, strings.Join(names, ", "))
	})
}

func export(ctx context.Context, folder *results.Folder, table codecs.Table, kind format.Format) error {
	_, latest, _ := folder.Inputs() // A damaged manifest costs only the models' names, and no rows.
	folder.Run.Models = latest.Models
	writer, err := kind.NewWriter(os.Stdout, table.Schema(folder.Run), true)
	if err != nil {
		return err
	}
	everyPart := func(results.Part) bool { return true }
	err = folder.Read(table, everyPart, func(record arrow.Record) error {
		return cmp.Or(writer.Write(record), ctx.Err())
	})
	if err != nil {
		return err
	}
	return writer.Close()
}
