// Package pipe is the sink that writes one table to standard output. It loses no row: a slow reader
// slows a file down, and has a camera drop frames at their source.
package pipe

import (
	"cmp"
	"fmt"
	"os"

	"mien/codecs"
	"mien/internal/setting"
	"mien/sinks"
	"mien/sinks/format"
)

// Declaration declares the sink.
var Declaration = func() sinks.Declaration {
	declaration := sinks.Declare(open, format.Names()...)
	declaration.Stdout = true
	return declaration
}()

// Settings are the sink's keys.
type Settings struct {
	Dir   setting.Path `yaml:"dir" doc:"- for standard output."`
	Table string       `yaml:"table" default:"faces" oneof:"frames faces tracks episodes windows descriptors" doc:"The one table that it gets."`
}

// Settle implements sinks.Settler.
func (s *Settings) Settle(topology sinks.Topology) (sinks.Place, error) {
	place := sinks.Place{Key: "dir", Value: string(setting.Stdout), Shown: "standard output"}
	if !topology.Writes(s.Table) {
		return place, setting.Errorf("table", "is empty, since no descriptors are asked for")
	}
	return place, nil
}

type pipe struct {
	batch  *codecs.Batch
	writer *format.Writer
}

func open(settings *Settings, env sinks.Env) (sinks.Sink, error) {
	table, written := codecs.TableNamed(env.Run, settings.Table)
	if !written {
		return nil, fmt.Errorf("this run has no %s table", settings.Table)
	}
	batch := codecs.NewBatch(table, env.Run)
	writer, err := format.Format(env.Type).NewWriter(os.Stdout, batch.Schema(), true)
	return pipe{batch, writer}, err
}

func (p pipe) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		p.batch.Append(f)
	}
	if p.batch.Full() {
		return p.Flush()
	}
	return nil
}

func (p pipe) Flush() error { return p.batch.Flush(p.writer.Write) }

func (p pipe) Close() error { return cmp.Or(p.Flush(), p.writer.Close()) }
