package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mien/models/inference"
	"mien/sinks"
	"mien/sinks/files"
	"mien/sinks/summary"
	"mien/topology"
	"mien/topology/link"
	"mien/topology/spec"
)

// run is a call of mien run.
type run struct {
	file, http, device       string
	stages                   []string
	duration                 time.Duration
	overwrite, resume, again bool
	short                    *shortForm
}

func runCommand() *cobra.Command {
	r := &run{short: newShortForm()}
	command := &cobra.Command{
		Use:   "run {INPUT... -o DIR | -f topology.yaml}",
		Short: "Analyse videos, images, folders or cameras",
		Long: `Analyse videos, images, folders or cameras, and write the tables frames, faces, tracks, episodes and windows.

An INPUT is a file, a folder, - for standard input, an rtsp:// or http:// camera, or /dev/videoN.
Ctrl-C finishes the frames in hand and leaves readable files. With -f, SIGHUP reloads the cameras.

Exit status: 0 when all was analysed, 1 when an input failed, was damaged or was cut short, 2 for a
wrong call or topology.`,
		Example: `  mien run interview.mp4 -o results
  mien run recordings/ photos/ -o results --fps 5
  mien run interview.mp4 -o - --format csv --table episodes
  mien run -f topology.yaml --stages infer`,
		RunE: func(command *cobra.Command, inputs []string) error { return r.execute(command.Context(), inputs) },
	}
	flags := command.Flags()
	flags.AddFlagSet(r.short.flags)
	flags.StringVarP(&r.file, "file", "f", "", "the topology `file`")
	flags.StringSliceVar(&r.stages, "stages", topology.Stages(), "the `stages` that this worker runs")
	flags.StringVar(&r.device, "device", "", deviceHelp)
	flags.StringVar(&r.http, "http", "", "serve the dashboard, /metrics and /healthz at this `address`")
	flags.DurationVar(&r.duration, "duration", 0, "stop a camera after this long, and a file this far into it")
	flags.BoolVar(&r.overwrite, "overwrite", false, "delete what Mien wrote to the folder, once there is a first new frame")
	flags.BoolVar(&r.resume, "resume", false, "add to the folder, and finish each input that was stopped")
	flags.BoolVar(&r.again, "again", false, "add to the folder, and replace the rows that it has of these files")
	command.MarkFlagsMutuallyExclusive("overwrite", "resume")
	command.MarkFlagsMutuallyExclusive("overwrite", "again")
	return command
}

// topology returns the topology that the call describes.
func (r *run) topology(inputs []string, outcomes *outcomes) (s *spec.Spec, err error) {
	switch {
	case r.duration < 0:
		return nil, errors.New("--duration cannot be negative")
	case r.file != "" && r.short.given() != "":
		return nil, fmt.Errorf("--%s cannot go with -f: set it in the topology", r.short.given())
	case r.file != "" && len(inputs) > 0:
		return nil, errors.New("give either inputs or -f, not both")
	case r.file != "":
		s, err = spec.Load(r.file)
	case r.short.toStdout() && (r.resume || r.again):
		return nil, errors.New("--resume and --again need a folder, which records how far each input has come")
	default:
		s, err = r.short.topology(inputs, outcomes.unusable)
	}
	if err != nil {
		return nil, err
	}
	if existing := r.existing(); existing == files.Resume || existing == files.Extend {
		topology.KeepStoredModel(s, newLog())
	}
	if err := s.SetHTTP(cmp.Or(r.http, s.HTTP)); err != nil {
		return nil, fmt.Errorf("--http %w", err)
	}
	return s, cmp.Or(setDevice(s, r.device), topology.CheckStages(s, r.stages))
}

const deviceHelp = "the `device` that runs the networks: cpu (the default), cuda or webgpu"

// setDevice applies --device, if it was given.
func setDevice(s *spec.Spec, device string) error {
	if device == "" {
		return nil
	} else if err := s.Stages.SetAll("device", device); err != nil {
		return fmt.Errorf("--device %w", err)
	}
	return nil
}

// existing says what to do with the results that the folder holds.
func (r *run) existing() files.Existing {
	switch {
	case r.overwrite:
		return files.Overwrite
	case r.resume, r.again && r.file == "":
		return files.Resume
	case r.file != "":
		return files.Extend
	}
	return files.Refuse
}

func (r *run) execute(ctx context.Context, inputs []string) error {
	start := time.Now()
	bar := newProgress("analysing")
	outcomes := &outcomes{bar: bar}
	s, err := r.topology(inputs, outcomes)
	if err != nil {
		return err
	}
	plan, err := s.Stages.Plan()
	if err != nil {
		return errors.Unwrap(err) // A topology file has been checked, and a flag has no key to name.
	}
	if len(s.Sources) == 0 {
		return errReported
	}
	tally := summary.New(plan.Run.Labels)
	options := topology.Options{
		Stages:   r.stages,
		Plan:     plan,
		Existing: r.existing(),
		Sinks:    []sinks.Sink{sinks.Func(tally.Write)},
		Log:      newLog(),
	}
	options.Duration = r.duration
	options.Again = r.again
	options.Ended = outcomes.ended
	options.Progress = bar.set
	if r.file != "" {
		var stop func()
		options.Reload, stop = r.reloads(options.Log)
		defer stop()
	}

	err = topology.Run(ctx, s, options)
	bar.clear()
	if errors.Is(err, files.ErrTaken) || errors.Is(err, link.ErrMismatch) || errors.Is(err, inference.ErrNoDevice) {
		return err
	} else if err != nil {
		return failed(err)
	}
	return conclude(s, tally, outcomes, time.Since(start))
}

// conclude prints a run's summary, and returns what its exit status follows from.
func conclude(s *spec.Spec, tally *summary.Tally, outcomes *outcomes, elapsed time.Duration) error {
	alone := s.NATS == "" // In a cluster, other workers store the rows and carry the files on.
	dir, out := places(s)
	if tally.Frames > 0 {
		fmt.Fprint(out, tally.Report(elapsed, dir))
	} else if alone && outcomes.faults+outcomes.interrupted == 0 {
		fmt.Fprintf(out, "nothing to do: %s already holds all of the inputs\n", dir)
	}
	if alone && outcomes.interrupted > 0 {
		return failed(fmt.Errorf("stopped with %d of the files unfinished; the tables hold what was analysed, and --resume carries on",
			outcomes.interrupted))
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
		names = append(names, sink.Shown)
		if sink.Declaration.Stdout {
			out = os.Stderr
		}
	}
	return strings.Join(names, ", "), out
}
