package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"mien/bench/scene"
	"mien/codecs"
	"mien/internal/setting"
	"mien/models/face"
	"mien/sinks/files"
	"mien/stages/decode"
	"mien/topology"
	"mien/topology/monitor"
	"mien/topology/spec"
)

// Bench is what every measurement of the pipeline needs.
type Bench struct {
	// Spec gives the stages' settings, the broker, the formats of the files, and in its first source
	// the settings of every source, except for Site.
	Spec *spec.Spec
	// Stages are those that run in this process.
	Stages []string
	Scene  scene.Scene
	Runs   int
	// Log is told of each step.
	Log *slog.Logger
}

// pipeline is the user's topology under another name, with other sources, and with sinks in a folder of its own.
type pipeline struct {
	spec    spec.Spec
	options topology.Options
	dir     string
}

// name keeps a measurement apart from the pipeline itself, on one broker.
func (b Bench) name() string { return b.Spec.Name + "-bench" }

// source returns one with the user's settings.
func (b Bench) source(name, url string) spec.Source {
	source := setting.Defaults[spec.Source]()
	if len(b.Spec.Sources) > 0 {
		source = b.Spec.Sources[0]
	}
	return moved(source, name, url)
}

// moved returns a source with the same settings, and another name and place.
func moved(source spec.Source, name, url string) spec.Source {
	source.Name = name
	source.URL = url
	source.Transport = "tcp"
	source.Certificate = ""
	return source
}

// newPipeline returns one that the caller removes.
func (b Bench) newPipeline(sources []spec.Source) (p *pipeline, err error) {
	p = &pipeline{spec: *b.Spec}
	p.options = topology.Options{Stages: b.Stages, Metrics: monitor.NewMetrics(), Log: slog.New(slog.DiscardHandler)}
	p.options.Progress = func(int, int) {}
	p.options.Simulated = map[string]decode.Connect{}
	if p.options.Plan, err = b.Spec.Stages.Plan(); err != nil {
		return nil, err
	}
	if p.dir, err = os.MkdirTemp("", "mien-bench-"); err != nil {
		return nil, err
	}
	p.spec.Name = b.name()
	p.spec.HTTP = ""
	p.spec.Sources = sources
	p.spec.Sinks = b.foldersIn(p.dir)
	return p, nil
}

// foldersIn returns the topology's folders, or else the default one, moved into dir.
func (b Bench) foldersIn(dir string) (folders []spec.Sink) {
	add := func(sink spec.Sink) {
		if settings, ok := sink.Settings.(*files.Settings); ok {
			own := *settings
			own.Dir = setting.Path(filepath.Join(dir, fmt.Sprint(len(folders))))
			sink.Settings = &own
			folders = append(folders, sink)
		}
	}
	for _, sink := range b.Spec.Sinks {
		add(sink)
	}
	if len(folders) == 0 {
		usual, _ := spec.NewSink("", false) // Only a type that is given can be wrong.
		add(usual)
	}
	return folders
}

func (p *pipeline) remove() { _ = os.RemoveAll(p.dir) }

// run fails if a file does. A camera that sends nothing shows as drops.
func (p *pipeline) run(ctx context.Context) error {
	faults := make(chan error, len(p.spec.Sources)+1)
	p.options.Ended = func(name string, outcome codecs.Outcome) {
		if outcome.Status == codecs.Failed && !p.spec.Sources[0].Live() {
			faults <- fmt.Errorf("%s: %s", name, outcome.Cause)
		}
	}
	faults <- topology.Run(ctx, &p.spec, p.options)
	return <-faults
}

// stored returns the bytes of the tables.
func (p *pipeline) stored() (size float64, err error) {
	err = filepath.WalkDir(p.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			if err == nil && slices.Contains([]string{".mien", "runs"}, entry.Name()) {
				return fs.SkipDir
			}
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += float64(info.Size())
		}
		return err
	})
	return size, err
}

// film writes a scene to a file, for the length of a call.
func (b Bench) film(ctx context.Context, s scene.Scene, use func(path string) error) error {
	file, err := os.CreateTemp("", "mien-bench-*."+s.Codec)
	if err != nil {
		return err
	}
	b.Log.Info("making the footage", "scene", s)
	if err = cmp.Or(file.Close(), s.Write(ctx, file.Name())); err == nil {
		err = use(file.Name())
	}
	return errors.Join(err, os.Remove(file.Name()))
}

// networkNames has those that the name of a network's first output does not tell.
var networkNames = map[string]string{
	"boxes": "detector", face.SpotterOutput: "spotter", face.FollowerOutput: "follower",
	"contours": "iris", "logits": "expression",
}

// addBatches records how large and how full the batches of each network on a GPU were.
func (c *Case) addBatches(used usage) {
	for _, output := range slices.Sorted(maps.Keys(used.Batches)) {
		b, name := used.Batches[output], cmp.Or(networkNames[output], output)
		c.add("GPU batch of "+name, "samples", b.Samples/b.Runs)
		c.add("GPU padding of "+name, "%", 100*(1-b.Samples/b.Places))
	}
}

// addShares records each stage's share of the time that all took.
func (c *Case) addShares(used usage) {
	total := 0.0
	for _, work := range used.Stages {
		total += work.Seconds
	}
	for _, stage := range topology.Stages() {
		c.add("time in "+stage, "%", 100*used.Stages[stage].Seconds/total)
	}
}
