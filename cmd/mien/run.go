package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"mien/codecs/video"
	"mien/models/descriptor"
	"mien/models/inference"
	"mien/sinks/files"
	"mien/sinks/format"
	"mien/sinks/summary"
	"mien/topology"
	"mien/topology/link"
	"mien/topology/spec"
)

// run is a call of mien run.
type run struct {
	file, http, device string
	stages             []string
	duration           time.Duration
	overwrite, resume  bool
	// What the flags of the short form say.
	source   spec.Source
	settings spec.Stages
	sink     spec.Sink
	workers  spec.Pool
}

// keyFlag is a flag that sets a key of the topology, by that key's rules.
type keyFlag struct {
	into       any
	key, value string
}

func (f *keyFlag) String() string { return f.value }
func (f *keyFlag) Type() string   { return "" }
func (f *keyFlag) Set(text string) error {
	f.value = text
	return spec.Set(f.into, f.key, text)
}

func runCommand() *cobra.Command {
	r := &run{source: spec.Defaults[spec.Source](), settings: spec.Defaults[spec.Stages](), sink: spec.Defaults[spec.Sink]()}
	short := pflag.NewFlagSet("", pflag.ContinueOnError)
	command := &cobra.Command{
		Use:   "run {INPUT... -o DIR | -f topology.yaml}",
		Short: "Analyse videos, images, folders or cameras",
		Long: `Analyse videos, images, folders or cameras, and write the tables frames, faces, episodes and windows.

An INPUT is a file, a folder, - for standard input, an rtsp:// or http:// camera, or /dev/videoN.
Ctrl-C finishes the frames in hand and leaves readable files. With -f, SIGHUP reloads the cameras.

Exit status: 0 when all was analysed, 1 when an input failed, was damaged or was cut short, 2 for a
wrong call or topology.`,
		Example: `  mien run interview.mp4 -o results
  mien run recordings/ photos/ -o results --fps 5
  mien run interview.mp4 -o - --format csv --table episodes
  mien run -f topology.yaml --stages infer`,
		RunE: func(command *cobra.Command, inputs []string) error {
			var conflict error
			short.VisitAll(func(f *pflag.Flag) {
				if f.Changed && r.file != "" {
					conflict = fmt.Errorf("--%s cannot go with -f: set it in the topology", f.Name)
				}
			})
			if conflict != nil {
				return conflict
			}
			return r.execute(command.Context(), inputs)
		},
	}
	short.VarP(&keyFlag{&r.sink, "dir", ""}, "output", "o", "the `folder` for the tables, or - for one table on standard output")
	short.Var(&keyFlag{&r.sink, "table", r.sink.Table}, "table", "with -o -, the table's `name`")
	short.Var(&keyFlag{&r.sink, "type", r.sink.Type}, "format", "the tables' `format`: arrow, parquet, csv or jsonl")
	short.Var(&keyFlag{&r.settings.Infer, "model", r.settings.Infer.Model}, "model", "a built-in model's `name`, or a file from mien train")
	short.Var(&keyFlag{&r.source, "fps", ""}, "fps", "analyse `N` frames for each second, not all")
	short.Var(&keyFlag{&r.source, "min_face", ""}, "min-face", "the smallest face, in `pixels` (default about 1/28 of the long side)")
	short.Var(&keyFlag{&r.workers, "workers", ""}, "workers", "`N` workers for each stage (default one for each core)")
	short.Var(&keyFlag{&r.source, "fov", "60"}, "fov", "the field of view along the frame's long side, in `degrees`")
	short.Var(&keyFlag{&r.settings.Temporal, "window", "10s"}, "window", "the `length` of a row in the windows table")
	short.Var(&keyFlag{&r.settings.Temporal, "aggregates_only", ""}, "aggregates-only", "write no row about one person, nor a window of fewer than `K` people")
	short.BoolVar(&r.settings.Temporal.Calibrate, "calibrate", true, "measure action units from each track's resting face; =false takes a mean face")
	short.BoolVar(&r.settings.Landmarks.Gaze, "gaze", false, "also estimate gaze")
	short.StringSliceVar(&r.settings.Describe.Descriptors, "descriptors", nil, "also write these `kinds` of descriptor: "+strings.Join(descriptor.Kinds(), ", "))
	flags := command.Flags()
	flags.AddFlagSet(short)
	flags.StringVarP(&r.file, "file", "f", "", "the topology `file`")
	flags.StringSliceVar(&r.stages, "stages", topology.Stages, "the `stages` that this worker runs")
	flags.StringVar(&r.device, "device", "", deviceHelp)
	flags.StringVar(&r.http, "http", "", "serve the dashboard, /metrics and /healthz at this `address`")
	flags.DurationVar(&r.duration, "duration", 0, "stop a camera after this long, and a file this far into it")
	flags.BoolVar(&r.overwrite, "overwrite", false, "first delete what Mien wrote to the folder")
	flags.BoolVar(&r.resume, "resume", false, "add to the folder, and carry on where each input stopped")
	command.MarkFlagsMutuallyExclusive("overwrite", "resume")
	return command
}

// topology returns the topology that the call describes.
func (r *run) topology(inputs []string, outcomes *outcomes) (s *spec.Spec, err error) {
	switch {
	case r.file != "" && len(inputs) > 0:
		return nil, errors.New("give either inputs or -f, not both")
	case r.file != "":
		s, err = spec.Load(r.file)
	case len(inputs) == 0 || r.sink.Dir == "" || slices.Contains(inputs, ""):
		return nil, errors.New("name an input and a folder for the results, as in: mien run clip.mp4 -o results")
	case !format.Format(r.sink.Type).Known():
		return nil, errors.New("--format must be arrow, parquet, csv or jsonl; the other sinks go in a topology file")
	case r.sink.Dir == spec.Stdout && r.resume:
		return nil, errors.New("--resume needs a folder, which records how far each input has come")
	case r.sink.Dir == spec.Stdout && term.IsTerminal(int(os.Stdout.Fd())) && (r.sink.Type == "arrow" || r.sink.Type == "parquet"):
		return nil, errors.New("standard output is a terminal: pipe it to a program, or add --format csv")
	default:
		s = new(spec.Defaults[spec.Spec]())
		s.Stages, s.Sinks = r.settings, []spec.Sink{r.sink}
		s.Stages.Detect.Workers, s.Stages.Landmarks.Pool, s.Stages.Describe.Pool, s.Stages.Infer.Pool = r.workers.Workers, r.workers, r.workers, r.workers
		s.Sources, err = spec.Sources(inputs, r.source, outcomes.unusable)
	}
	if err != nil {
		return nil, err
	}
	if err := s.SetHTTP(cmp.Or(r.http, s.HTTP)); err != nil {
		return nil, fmt.Errorf("--http %w", err)
	}
	if err := setDevice(s, r.device); err != nil {
		return nil, err
	}
	if r.duration < 0 {
		return nil, errors.New("--duration cannot be negative")
	}
	return s, cmp.Or(s.Stages.Check(), topology.CheckStages(s, r.stages))
}

const deviceHelp = "the `device` for the detector, the mesh and the expression model: cpu (the default), cuda or webgpu"

// setDevice applies --device, if it was given.
func setDevice(s *spec.Spec, device string) error {
	if device == "" {
		return nil
	} else if err := s.Stages.SetDevice(device); err != nil {
		return fmt.Errorf("--device %w", err)
	}
	return nil
}

func (r *run) execute(ctx context.Context, inputs []string) error {
	start, bar := time.Now(), newProgress("analysing")
	outcomes := &outcomes{bar: bar}
	s, err := r.topology(inputs, outcomes)
	if err != nil {
		return err
	}
	options := topology.Options{Stages: r.stages, Duration: r.duration, Ended: outcomes.ended, Progress: bar.set, Log: newLog()}
	if options.Model, err = topology.ReadModel(s.Stages); err != nil {
		return err
	}
	if len(s.Sources) == 0 || r.overwrite && !anyReadable(ctx, s, outcomes) {
		return errReported
	}
	switch {
	case r.overwrite:
		options.Existing = files.Overwrite
	case r.resume:
		options.Existing = files.Resume
	case r.file != "":
		options.Existing = files.Extend
	}
	if r.file != "" {
		var stop func()
		options.Reload, stop = r.reloads(options.Log)
		defer stop()
	}
	tally := summary.New(options.Model.Labels)
	options.Sinks = []topology.Sink{tally}

	err = topology.Run(ctx, s, options)
	bar.clear()
	if errors.Is(err, files.ErrTaken) || errors.Is(err, link.ErrMismatch) || errors.Is(err, inference.ErrNoDevice) {
		return err
	} else if err != nil {
		return failed(err)
	}
	if dir, out := places(s); tally.Frames > 0 {
		fmt.Fprint(out, tally.Report(time.Since(start), dir))
	} else if s.NATS == "" && outcomes.faults+outcomes.interrupted == 0 {
		fmt.Fprintf(out, "nothing to do: %s already holds all of the inputs\n", dir)
	}
	if outcomes.interrupted > 0 && s.NATS == "" { // In a cluster, another worker carries on.
		return failed(fmt.Errorf("stopped with %d of the files unfinished; the tables hold what was analysed, and --resume carries on", outcomes.interrupted))
	} else if outcomes.faults > 0 || tally.Failed > 0 {
		return errReported
	}
	return nil
}

// places says where the tables go, and returns where the summary can go without getting among them.
func places(s *spec.Spec) (string, io.Writer) {
	var names []string
	out := os.Stdout
	for _, sink := range s.Sinks {
		if names = append(names, cmp.Or(string(sink.Dir), sink.Type)); sink.Dir == spec.Stdout {
			names[len(names)-1], out = "standard output", os.Stderr
		}
	}
	return strings.Join(names, ", "), out
}

// anyReadable reports whether a source gives a frame, so that a mistyped name does not cost the old
// results. If none does, it reports each.
func anyReadable(ctx context.Context, s *spec.Spec, outcomes *outcomes) bool {
	causes := make([]error, len(s.Sources))
	for i, source := range s.Sources {
		if info, err := os.Stat(source.URL); s.NATS != "" || source.Live() || source.URL == video.Stdin || err == nil && !info.Mode().IsRegular() {
			return true // It cannot be tried from here, or without using it up.
		}
		frame, err := topology.FirstFrame(ctx, source, nil)
		if causes[i] = err; err == nil {
			frame.DropPicture()
			return true
		}
	}
	for i, cause := range causes {
		outcomes.unusable(s.Sources[i].Name, cause)
	}
	return false
}

// reloads reads the topology file again at each SIGHUP, until stop is called.
func (r *run) reloads(log *slog.Logger) (versions <-chan *spec.Spec, stop func()) {
	signals, out := make(chan os.Signal, 1), make(chan *spec.Spec, 1)
	signal.Notify(signals, syscall.SIGHUP)
	var reader sync.WaitGroup
	reader.Go(func() {
		for range signals {
			s, err := r.topology(nil, nil)
			if err != nil {
				log.Error("the topology was not reloaded, and the running one stays; fix these and send SIGHUP again", "mistakes", err)
				continue
			}
			select {
			case <-out: // An older version that was not taken up yet.
			default:
			}
			out <- s
		}
	})
	return out, func() {
		signal.Stop(signals)
		close(signals)
		reader.Wait()
	}
}
