package topology

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mien/codecs"
	"mien/sinks/files"
	"mien/sinks/flight"
	"mien/sinks/format"
	"mien/sinks/live"
	"mien/sinks/pipe"
	"mien/sinks/subject"
	"mien/topology/link"
	"mien/topology/spec"
)

// outlets are a topology's sinks, open for one run.
type outlets struct {
	run codecs.Run
	// sinks start with the ledger.
	sinks  []Sink
	ledger ledger
	// folder and pipe are nil where the topology has none.
	folder *files.Folder
	pipe   *pipe.Pipe
	feed   *live.Feed
	// remedy ends the message of a failed write.
	remedy  string
	closers []func() error
}

func (p *process) openOutlets(existing files.Existing) (o *outlets, err error) {
	o = &outlets{run: p.Model.newRun(), ledger: &memoryLedger{positions: map[codecs.Token]codecs.Position{}}}
	o.feed = live.NewFeed(o.run)
	if options := p.folderOptions(existing); len(options.Outputs) > 0 {
		if o.folder, err = files.Open(options, o.run); errors.Is(err, files.ErrTaken) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("cannot use the output folder: %w", err)
		}
		o.ledger, o.closers = o.folder, []func() error{o.folder.Close}
		o.remedy = "; what was stored is safe, and the same run with --resume or -f carries on"
	}
	o.sinks = append([]Sink{o.ledger, p.metrics, p.board, o.feed}, p.Sinks...)
	for _, sink := range p.spec.Sinks {
		switch {
		case sink.Type == spec.NATS:
			err = p.openSubject(o, sink)
		case sink.Type == spec.Flight:
			err = p.openFlight(o, sink)
		case sink.Dir == spec.Stdout:
			err = o.openPipe(sink)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("the %s sink does not start: %w", sink.Type, err), o.close())
		}
	}
	return o, nil
}

func (p *process) folderOptions(existing files.Existing) files.Options {
	options := files.Options{Existing: existing, RollEvery: math.MaxInt64, RollSize: math.MaxInt64, Manifest: p.manifest()}
	for _, sink := range p.spec.Sinks {
		if sink.Stores() {
			options.Outputs = append(options.Outputs, files.Output{Dir: string(sink.Dir), Format: format.Format(sink.Type), Retain: sink.Retain})
			options.RollEvery, options.RollSize = min(options.RollEvery, sink.RollEvery), min(options.RollSize, int64(sink.RollSize))
		}
	}
	return options
}

func (o *outlets) openPipe(sink spec.Sink) (err error) {
	table, written := codecs.TableNamed(o.run, sink.Table)
	if !written {
		return fmt.Errorf("this run has no %s table", sink.Table)
	}
	if o.pipe, err = pipe.New(os.Stdout, format.Format(sink.Type), table, o.run); err == nil {
		o.sinks, o.closers = append(o.sinks, o.pipe), append(o.closers, o.pipe.Close)
	}
	return err
}

func (p *process) openFlight(o *outlets, sink spec.Sink) error {
	rows := flight.Rows{Run: o.run, Live: o.feed, OnMissed: p.metrics.missedBy(sink.Type)}
	if o.folder != nil {
		rows.Stored = o.folder.Read
	}
	address, stop, err := flight.Serve(sink.Address, p.spec.Access(), rows)
	if err != nil {
		return err
	}
	p.Log.Info("serving Arrow Flight", "address", address.String())
	o.closers = append(o.closers, func() error {
		stop()
		return nil
	})
	return nil
}

func (p *process) openSubject(o *outlets, sink spec.Sink) error {
	config := Broker(p.spec, p.Log)
	config.URLs = sink.URL
	broker, err := link.OpenRows(config, cmp.Or(sink.Retain, 24*time.Hour), len(o.run.Descriptors) > 0)
	if err != nil {
		return err
	}
	ctx, giveUp := context.WithCancel(context.Background())
	var publishers sync.WaitGroup
	var lost atomic.Int64
	count := p.metrics.missedBy(sink.Type)
	for _, table := range codecs.Written(o.run) {
		publisher := subject.New(o.feed, table, func(rows int) {
			lost.Add(int64(rows))
			count(rows)
		})
		publishers.Go(func() { // It fails only when it is given up, and has then counted its rows as lost.
			_ = publisher.Run(ctx, func(ctx context.Context, m subject.Message) error {
				return broker.Publish(ctx, m.Table, m.ID, m.Headers, m.Data)
			})
		})
	}
	o.closers = append(o.closers, func() error {
		defer broker.Close()
		defer giveUp()
		defer time.AfterFunc(drainTime, giveUp).Stop()
		if publishers.Wait(); lost.Load() > 0 {
			return fmt.Errorf("%d rows did not reach the nats sink's broker", lost.Load())
		}
		return nil
	})
	return nil
}

func (o *outlets) close() (err error) {
	o.feed.Close()
	for _, closer := range slices.Backward(o.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
