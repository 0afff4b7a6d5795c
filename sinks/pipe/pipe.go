// Package pipe is the sink that writes one table to standard output. It loses no row: a slow reader
// slows a file down, and has a camera drop frames at their source. A reader that leaves ends the run,
// unless cameras still have another sink to feed.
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
	Table string       `yaml:"table" default:"faces" oneof:"frames faces tracks episodes windows visits events descriptors" doc:"The one table that it gets."`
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
	env    sinks.Env
	table  codecs.Table
	batch  *codecs.Batch
	writer *format.Writer
	// cameras is set once a camera's frame has come, and broken once a write has failed since.
	cameras bool
	broken  error
}

func open(settings *Settings, env sinks.Env) (sinks.Sink, error) {
	table, written := codecs.TableNamed(env.Run, settings.Table)
	if !written {
		return nil, fmt.Errorf("this run has no %s table", settings.Table)
	}
	batch := codecs.NewBatch(table, env.Run)
	writer, err := format.Format(env.Type).NewWriter(os.Stdout, batch.Schema(), true)
	return &pipe{env: env, table: table, batch: batch, writer: writer}, err
}

func (p *pipe) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		p.cameras = p.cameras || f.Time != 0
		if p.broken == nil {
			p.batch.Append(f)
		} else {
			p.env.Missed(p.table.Rows(f))
		}
	}
	if p.batch.Full() {
		return p.Flush()
	}
	return nil
}

func (p *pipe) Flush() error {
	err := p.batch.Flush(p.writer.Write)
	if err == nil || !p.cameras || p.env.Alone {
		return err
	}
	p.env.Log.Error("standard output takes no more rows; the other sinks go on", "cause", err)
	p.broken = err
	return nil
}

func (p *pipe) Close() error {
	err := p.Flush()
	return cmp.Or(err, p.broken, p.writer.Close())
}
