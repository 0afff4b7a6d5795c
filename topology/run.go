// Package topology runs a pipeline, or some of its stages. It alone owns subjects, batching,
// acknowledgements, retries and metrics: the stages and sinks know nothing of them.
package topology

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/sinks/dashboard"
	"mien/sinks/files"
	"mien/stages/decode"
	"mien/topology/link"
	"mien/topology/spec"
)

// The stages, in the order in which a frame meets them.
const (
	Decode    = "decode"
	Detect    = "detect"
	Landmarks = "landmarks"
	Describe  = "describe"
	Infer     = "infer"
	Temporal  = "temporal"
	Sinks     = "sinks"
)

// Stages lists them all.
var Stages = []string{Decode, Detect, Landmarks, Describe, Infer, Temporal, Sinks}

// runners has those that come after detect.
var runners = map[string]func(*process, context.Context) error{
	Landmarks: (*process).runLandmarks, Describe: (*process).runDescribe, Infer: (*process).runInfer,
	Temporal: (*process).runTemporal, Sinks: (*process).runSinks,
}

// Sink takes each stream's frames in order, from one goroutine, and must not change them.
type Sink interface {
	Write(frames []*codecs.Frame) error
}

// Options say how one process takes part in a pipeline.
type Options struct {
	// Stages are those to run here.
	Stages []string
	Model  Model
	// Existing says what to do with results in the output folder.
	Existing files.Existing
	// Duration, if set, stops cameras after so long, and files so far into them.
	Duration time.Duration
	// Sinks get the frames too, besides those of the topology.
	Sinks []Sink
	// Reload brings new versions of the topology, whose cameras replace those that run.
	Reload <-chan *spec.Spec
	// Ended is told how each file ended, and of a camera that failed for good. Progress is told how
	// much of the files is read. Both are called concurrently.
	Ended    func(name string, outcome codecs.Outcome)
	Progress func(done, total int)
	Log      *slog.Logger
	// Simulated stands in for the cameras with these names.
	Simulated map[string]decode.Connect
	// Metrics, if set, are those that the run keeps.
	Metrics *Metrics
}

// CheckStages refuses a set of stages that one process of a topology cannot run.
func CheckStages(s *spec.Spec, stages []string) error {
	for _, stage := range stages {
		if !slices.Contains(Stages, stage) {
			return fmt.Errorf("no stage is named %q; there are %s", stage, strings.Join(Stages, ", "))
		}
	}
	missing := func(stage string) bool { return !slices.Contains(stages, stage) }
	switch {
	case len(stages) == 0:
		return errors.New("no stage is named")
	case missing(Decode) != missing(Detect):
		return errors.New("decode and detect run together, so that whole frames never cross a network")
	case s.NATS == "" && slices.ContainsFunc(Stages, missing):
		return errors.New("a worker with only some stages needs nats in its topology, to reach the others")
	}
	return nil
}

// process is the running part of a pipeline.
type process struct {
	Options
	spec *spec.Spec
	// life lasts until the sources have drained, or something has failed.
	life context.Context
	// local joins decode to detect. fabric joins the other stages, and is local too unless there is a cluster.
	local   *link.Local
	cluster *link.Cluster
	fabric  link.Fabric
	networks
	metrics *Metrics
	board   *dashboard.Board
	replays replays
}

// Run works until its sources have ended, or, with cameras or without decode, until ctx ends. When
// ctx ends, the frames on their way are finished and stored first.
func Run(ctx context.Context, s *spec.Spec, options Options) (err error) {
	p := &process{Options: options, spec: s, metrics: cmp.Or(options.Metrics, NewMetrics()), board: dashboard.New(s.Name, options.Model.Labels, slices.Contains(options.Stages, Sinks))}
	unload, err := p.load()
	defer unload()
	if err != nil {
		return err
	}
	if p.local, err = link.NewLocal(s.Name); err != nil {
		return err
	}
	defer p.local.Close()
	if p.fabric = p.local; s.NATS != "" {
		if p.cluster, err = link.Join(ctx, p.clusterConfig()); errors.Is(err, context.Canceled) {
			return nil
		} else if err != nil {
			return err
		}
		defer p.cluster.Close()
		p.fabric = p.cluster
		p.Log.Info("joined the pipeline", "name", s.Name, "stages", strings.Join(p.Stages, ","))
	}
	if s.HTTP != "" {
		stop, err := p.serveHTTP()
		if err != nil {
			return err
		}
		defer stop()
	}

	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	var group *errgroup.Group
	group, p.life = errgroup.WithContext(life)
	for stage, run := range runners {
		if slices.Contains(p.Stages, stage) {
			group.Go(func() error { return run(p, p.life) })
		}
	}
	group.Go(func() error {
		defer end()
		ctx, stop := both(ctx, p.life)
		defer stop()
		return p.runSources(ctx)
	})
	return group.Wait()
}

// Broker says how to reach a topology's broker.
func Broker(s *spec.Spec, log *slog.Logger) link.Config {
	return link.Config{
		Pipeline: s.Name, URLs: s.NATS, Credentials: string(s.NATSCredentials),
		CA: string(s.NATSTLS.CA), Cert: string(s.NATSTLS.Cert), Key: string(s.NATSTLS.Key),
		Reconnected: func() {}, Log: log,
	}
}

func (p *process) clusterConfig() link.Config {
	config := Broker(p.spec, p.Log)
	config.Queues, config.Stages, config.Fingerprint = Stages[slices.Index(Stages, Landmarks):], p.Stages, fingerprint(p.spec, p.Model)
	config.Reconnected = func() { p.replays.request(loss{Partition: everyPartition}, "the broker may have lost frames") }
	config.Refused = func(stage string) { p.metrics.errors.WithLabelValues(stage).Inc() }
	return config
}

// hold runs a job whenever this process has the claim, until the job is done or ctx ends.
func (p *process) hold(ctx context.Context, claim link.Claim, job func(context.Context) error) error {
	for {
		if err := p.fabric.Hold(ctx, claim, job); !errors.Is(err, link.ErrHeld) && !errors.Is(err, link.ErrLost) {
			return err
		} else if !link.Sleep(ctx, claimRetry) {
			return nil
		}
	}
}

const claimRetry = 500 * time.Millisecond

// both returns a context that ends when either does.
func both(a, b context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(a)
	stop := context.AfterFunc(b, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
