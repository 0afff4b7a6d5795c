// Package topology runs a pipeline, or some of its stages. It and the packages below it own subjects,
// batching, acknowledgements, retries and metrics: the stages and sinks know nothing of them.
package topology

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mien/sinks"
	"mien/sinks/dashboard"
	"mien/sinks/files"
	"mien/stages"
	"mien/topology/delivery"
	"mien/topology/ingest"
	"mien/topology/link"
	"mien/topology/monitor"
	"mien/topology/spec"
)

// Options say how one process takes part in a pipeline.
type Options struct {
	ingest.Options
	// Stages are those to run here.
	Stages []string
	// Plan is that of the topology's stages.
	Plan stages.Plan
	// Existing says what to do with results in the output folder.
	Existing files.Existing
	// Sinks get the frames too, besides those of the topology. The caller closes them.
	Sinks []sinks.Sink
	// Reload brings new versions of the topology, whose cameras replace those that run.
	Reload <-chan *spec.Spec
	// Metrics, if set, are those that the run keeps.
	Metrics *monitor.Metrics
	Log     *slog.Logger
}

// process is the running part of a pipeline.
type process struct {
	Options
	spec *spec.Spec
	// board is nil unless the process serves http.
	board *dashboard.Board
	// local joins decode to detect. fabric joins the other stages, and is the cluster if there is one.
	local   *link.Local
	cluster *link.Cluster
	fabric  link.Fabric
	// sender is set once the sources run.
	sender atomic.Pointer[delivery.Sender]
}

// Run works until its sources have ended, or, with cameras or without decode, until ctx ends. When
// ctx ends, the frames on their way are finished and stored first.
func Run(ctx context.Context, s *spec.Spec, options Options) error {
	options.Metrics = cmp.Or(options.Metrics, monitor.NewMetrics())
	p := &process{Options: options, spec: s}

	// The stages open first, so that a model or a device that fails has touched neither the pipeline nor
	// the output folder.
	opened, err := p.openStages()
	defer opened.close()
	if err != nil {
		return err
	}
	leave, err := p.join(ctx)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer leave()
	if s.HTTP != "" {
		p.board = monitor.NewBoard(s, p.Plan.Run.Labels, Stages(), p.fabric.Bus(), p.cluster)
		server := monitor.Server{Metrics: p.Metrics, Board: p.board, Bus: p.fabric.Bus(), Policy: s.Access()}
		address, stop, err := server.Serve(s.HTTP)
		if err != nil {
			return err
		}
		defer stop()
		p.Log.Info("serving the dashboard, /metrics and /healthz", "address", address.String())
	}
	return p.serve(ctx, opened)
}

func (p *process) runs(stage string) bool { return slices.Contains(p.Stages, stage) }

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// serve runs the stages and the sinks until the sources have drained, or something has failed.
func (p *process) serve(ctx context.Context, opened *openStages) error {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	group, life := errgroup.WithContext(life)
	if p.cluster != nil {
		group.Go(func() error { return p.cluster.Watch(life) })
	}
	for _, stage := range p.spec.Stages.Later() {
		if p.runs(stage.Name) {
			group.Go(func() error { return p.runStage(life, stage, opened.pooled[stage.Name]) })
		}
	}
	if p.runs(Sinks) {
		group.Go(func() error { return p.runSinks(life) })
	}
	group.Go(func() error {
		defer end()
		reading, stop := context.WithCancel(life)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		return p.runSources(reading, life, opened.detector)
	})
	return group.Wait()
}

// join starts the embedded server, and joins the cluster if the topology has one.
func (p *process) join(ctx context.Context) (leave func(), err error) {
	if p.local, err = link.NewLocal(p.spec.Name); err != nil {
		return nil, err
	}
	p.fabric = p.local
	if p.spec.NATS == "" {
		return p.local.Close, nil
	}
	config := Broker(p.spec, p.Log)
	config.Queues = Stages()[2:] // Decode has none, and detect's is in the process.
	config.Stages = p.Stages
	config.Fingerprint = fingerprint(p.spec, p.Plan)
	config.Refused = p.Metrics.Refused
	config.Reconnected = func() {
		if sender := p.sender.Load(); sender != nil {
			sender.Reconnected()
		}
	}
	if p.cluster, err = link.Join(ctx, config); err != nil {
		p.local.Close()
		return nil, err
	}
	p.fabric = p.cluster
	p.Log.Info("joined the pipeline", "name", p.spec.Name, "stages", strings.Join(p.Stages, ","))
	return func() {
		p.cluster.Close()
		p.local.Close()
	}, nil
}

// Broker says how to reach a topology's broker.
func Broker(s *spec.Spec, log *slog.Logger) link.Config {
	return link.Config{
		Pipeline:    s.Name,
		URLs:        s.NATS,
		Credentials: string(s.NATSCredentials),
		CA:          string(s.NATSTLS.CA),
		Cert:        string(s.NATSTLS.Cert),
		Key:         string(s.NATSTLS.Key),
		Reconnected: func() {},
		Log:         log,
	}
}
