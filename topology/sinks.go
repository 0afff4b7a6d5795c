package topology

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"mien/codecs"
	"mien/internal/retry"
	"mien/sinks"
	"mien/sinks/files"
	"mien/sinks/format"
	"mien/topology/delivery"
	"mien/topology/link"
	"mien/topology/spec"
)

// runSinks stores the rows whenever this process owns the sinks, until ctx ends.
func (p *process) runSinks(ctx context.Context) error {
	// Only the first owner may overwrite. One that takes over would delete what the pipeline has just stored.
	existing := p.Existing
	standBy := sync.OnceFunc(func() {
		existing = files.Extend
		p.Log.Info("another worker has the sinks; this one stands by, and will add to its results")
	})
	return link.Keep(ctx, p.fabric, link.Claim{Stage: Sinks, Key: "folder"}, func(ctx context.Context) error {
		err := p.commit(ctx, existing)
		existing = files.Extend
		return unlessStopped(ctx, err)
	}, standBy)
}

// commit opens the folders and the other sinks for a new run, and serves them until ctx ends.
func (p *process) commit(ctx context.Context, existing files.Existing) error {
	run := p.Plan.Run
	run.ID = codecs.NewRunID()
	folder, err := p.openFolder(ctx, existing, run)
	if err != nil {
		return err
	}
	if folder == nil {
		return p.serveSinks(ctx, run, noLedger{}, nil)
	}
	err = p.serveSinks(ctx, run, folder, folder.Read)
	if closeErr := folder.Close(); err == nil && closeErr != nil {
		err = fmt.Errorf("%w: %w", errWriting, closeErr)
	}
	if errors.Is(err, errWriting) {
		return fmt.Errorf("%w; what was stored is safe, and the same run with --resume or -f carries on", err)
	}
	return err
}

var errWriting = errors.New("cannot write the results")

func (p *process) serveSinks(ctx context.Context, run codecs.Run, ledger delivery.Ledger, stored sinks.Reader) error {
	var opened, ahead, after sinkList
	for _, declared := range p.spec.Sinks {
		if declared.Declaration.Open == nil { // a folder
			continue
		}
		sink, err := declared.Declaration.Open(declared.Settings, p.sinkEnv(declared, run, stored))
		if err != nil {
			return errors.Join(fmt.Errorf("the %s sink does not start: %w", declared.Type, err), opened.Close())
		}
		opened = append(opened, sink)
		if declared.Declaration.Ahead {
			ahead = append(ahead, sink)
		} else {
			after = append(after, sink)
		}
	}
	var shown sinkList
	if p.board != nil {
		shown = sinkList{sinks.Func(p.board.Write)}
		p.board.SetStoring(true)
		defer p.board.SetStoring(false)
	}
	committer := delivery.Committer{
		Fabric:    p.fabric,
		Clustered: p.cluster != nil,
		Run:       run.ID,
		Ledger:    ledger,
		Sink:      slices.Concat(shown, p.Sinks, after),
		Ahead:     ahead,
		Observe:   p.Metrics.Sinks(run.Labels),
	}
	if err := cmp.Or(committer.Serve(ctx), opened.Close()); err != nil {
		return fmt.Errorf("%w: %w", errWriting, err)
	}
	return nil
}

// openFolder opens the topology's folders as one, or returns nil if it has none. In a cluster it waits for
// their lock, which an owner that is frozen or cut off keeps until it finds that it has lost its claim.
func (p *process) openFolder(ctx context.Context, existing files.Existing, run codecs.Run) (folder *files.Folder, err error) {
	options := files.Options{Existing: existing, Manifest: p.manifest(), Log: p.Log}
	for _, sink := range p.spec.Sinks {
		if settings, ok := sink.Settings.(*files.Settings); ok {
			options.Add(format.Format(sink.Type), settings)
		}
	}
	if len(options.Outputs) == 0 {
		return nil, nil
	}
	warn := sync.OnceFunc(func() { p.Log.Warn("waiting for another process to let go of the output folder") })
	err = retry.Do(ctx, link.ClaimPauses(), func() error {
		folder, err = files.Open(options, run)
		if p.cluster == nil || !errors.Is(err, files.ErrLocked) {
			return backoff.Permanent(err)
		}
		warn()
		options.Existing = files.Extend
		return err
	})
	if err != nil && !errors.Is(err, files.ErrTaken) {
		return nil, fmt.Errorf("cannot use the output folder: %w", err)
	}
	return folder, err
}

func (p *process) sinkEnv(sink spec.Sink, run codecs.Run, stored sinks.Reader) sinks.Env {
	return sinks.Env{
		Type:     sink.Type,
		Pipeline: p.spec.Name,
		Private:  p.privateFolder(),
		Alone:    len(p.spec.Sinks) == 1,
		Run:      run,
		Access:   p.spec.Access(),
		Log:      p.Log,
		Missed:   p.Metrics.Missed(sink.Type),
		Stored:   stored,
		Connect: func(urls string, retain time.Duration) (sinks.Broker, error) {
			config := Broker(p.spec, p.Log)
			config.URLs = urls
			return link.OpenRows(config, retain, len(run.Descriptors) > 0)
		},
	}
}

// privateFolder returns where the first of the topology's folders keeps what is no table, or "".
func (p *process) privateFolder() string {
	for _, sink := range p.spec.Sinks {
		if settings, ok := sink.Settings.(*files.Settings); ok {
			return settings.Private()
		}
	}
	return ""
}

// sinkList is several sinks as one.
type sinkList []sinks.Sink

func (l sinkList) Write(frames []*codecs.Frame) error {
	for _, sink := range l {
		if err := sink.Write(frames); err != nil {
			return err
		}
	}
	return nil
}

func (l sinkList) Flush() error {
	for _, sink := range l {
		if err := sink.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the sinks from the last to the first.
func (l sinkList) Close() (err error) {
	for _, sink := range slices.Backward(l) {
		err = errors.Join(err, sink.Close())
	}
	return err
}

// noLedger serves a pipeline that stores no files, and so starts afresh in each run.
type noLedger struct{}

func (noLedger) Positions() map[codecs.Token]codecs.Position { return nil }
func (noLedger) Write([]*codecs.Frame) error                 { return nil }
func (noLedger) Sync() error                                 { return nil }
func (noLedger) Maintain(bool) error                         { return nil }
