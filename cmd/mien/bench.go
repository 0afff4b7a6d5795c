package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mien/bench"
	"mien/bench/scene"
	"mien/internal/setting"
	"mien/models/expression"
	"mien/models/inference"
	"mien/stages/infer"
	"mien/topology"
	"mien/topology/spec"
)

// benchmark is a call of mien bench.
type benchmark struct {
	bench.Load
	file, device string
	cameras      int
	json         bool
	// baseline is the path of an earlier report, and tolerance a percentage.
	baseline  string
	tolerance percentFlag
}

func benchCommand() *cobra.Command {
	b := &benchmark{cameras: 4, tolerance: 15}
	b.Scene = usualScene
	b.Stages = topology.Stages()
	b.Duration = 10 * time.Second
	command := &cobra.Command{
		Use:   "bench",
		Short: "Measure speed, delay and capacity",
		Long: `Measure speed, delay and capacity. By itself it measures a file of drawn faces, and then four cameras.

With -f it takes that topology's stages, broker and file formats, and the settings of its first source.
The rows go to a temporary folder, never to the topology's sinks. Every run stops by itself.`,
		Example: `  mien bench
  mien bench file interview.mp4 --json
  mien bench file interview.mp4 --runs 9 --baseline before.json
  mien bench capacity -f topology.yaml --clip lobby.mp4 --size 1920x1080`,
		Args: cobra.NoArgs,
		RunE: b.measure(func(ctx context.Context, report *bench.Report, _ []string) error {
			if err := b.Files(ctx, report, nil); err != nil {
				return err
			}
			return b.Cameras(ctx, report, b.cameras, bench.Budget{Dropped: 100})
		}),
	}
	flags := command.PersistentFlags()
	flags.StringVarP(&b.file, "file", "f", "", "the topology `file` to measure")
	flags.StringVar(&b.device, "device", "", deviceHelp)
	flags.IntVar(&b.Runs, "runs", 3, "measure `N` times, for the spread")
	flags.BoolVar(&b.json, "json", false, "write JSON, not a table")
	sceneFlags(command.Flags(), &b.Scene)
	b.baselineFlags(command.Flags())
	command.AddCommand(b.fileCommand(), b.loadCommand(), b.capacityCommand(), b.siteCommand(), b.modelsCommand(),
		b.workerCommand())
	return command
}

func (b *benchmark) baselineFlags(flags *pflag.FlagSet) {
	flags.StringVar(&b.baseline, "baseline", "", "exit with 1 if a frame takes more CPU time than in this `file` from --json")
	flags.Var(&b.tolerance, "tolerance", "how much more CPU time --baseline allows")
}

func (b *benchmark) loadFlags(command *cobra.Command) *pflag.FlagSet {
	flags := command.Flags()
	cameraFlags(flags, &b.Scene)
	flags.DurationVar(&b.Duration, "duration", b.Duration, "how long to measure in each run")
	flags.StringVar(&b.RTSP, "rtsp", "", "serve the cameras over RTSP, as a cluster always does; workers on other hosts need --rtsp=`HOST:PORT`")
	flags.Lookup("rtsp").NoOptDefVal = anyLoopbackPort
	command.MarkFlagsMutuallyExclusive("clip", "faces")
	return flags
}

// budgetFlags adds those of the commands that hold a pipeline, or a cluster, to a budget.
func (b *benchmark) budgetFlags(flags *pflag.FlagSet, budget *bench.Budget) {
	flags.StringSliceVar(&b.Stages, "stages", b.Stages, "in a cluster, the `stages` that run here; mien bench worker runs the others")
	flags.DurationVar(&budget.Delay, "delay", budget.Delay, "the most delay at the 99th percentile, from when a frame is due")
	flags.Var((*percentFlag)(&budget.Dropped), "dropped", "the share of frames that may be dropped")
}

const anyLoopbackPort = "127.0.0.1:0"

func (b *benchmark) fileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "file [CLIP]...",
		Short:   "Measure the rate on files, beside decoding alone, with each stage's share of the time",
		Example: "  mien bench file interview.mp4\n  mien bench file --size 3840x2160 --faces 30",
		RunE: b.measure(func(ctx context.Context, report *bench.Report, clips []string) error {
			return b.Files(ctx, report, clips)
		}),
	}
	sceneFlags(command.Flags(), &b.Scene)
	b.baselineFlags(command.Flags())
	return command
}

func (b *benchmark) loadCommand() *cobra.Command {
	budget := bench.Budget{Dropped: 1}
	var soak time.Duration
	command := &cobra.Command{
		Use:   "load",
		Short: "Measure drops, delay, CPU and memory under simulated cameras, and exit with 1 beyond a budget",
		Example: `  mien bench load --cameras 8 --faces 2 --rtsp --delay 250ms
  mien bench load --soak 1h --rtsp --faults 1m --dropped 5%`,
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			switch {
			case soak != 0 && (soak < 4*time.Second || soak > 7*24*time.Hour):
				return errors.New("--soak must be from 4s to 168h")
			case b.Faults != 0 && b.Faults < time.Second:
				return errors.New("--faults must be 1s or more")
			case budget.Delay < 0:
				return errors.New("--delay must be 0 or more")
			}
			return nil
		},
		RunE: b.measure(func(ctx context.Context, report *bench.Report, _ []string) error {
			if soak > 0 {
				return b.Soak(ctx, report, b.cameras, soak, budget)
			}
			return b.Cameras(ctx, report, b.cameras, budget)
		}),
	}
	flags := b.loadFlags(command)
	b.budgetFlags(flags, &budget)
	b.baselineFlags(flags)
	flags.IntVar(&b.cameras, "cameras", b.cameras, "simulate `N` cameras")
	flags.DurationVar(&soak, "soak", 0, "make one run of this length, and show memory, descriptors and delay over time")
	flags.DurationVar(&b.Faults, "faults", 0, "this often, cut, stall or damage the stream of one camera")
	command.MarkFlagsMutuallyExclusive("soak", "duration")
	return command
}

func (b *benchmark) siteCommand() *cobra.Command {
	var changes []string
	command := &cobra.Command{
		Use:   "site -f topology.yaml",
		Short: "Find the cores and the memory that a topology's cameras need",
		Long: `Find the cores and the memory that a topology's cameras need, in one process.

Each camera is simulated with its own settings; the real ones are not called. The flags say what the
cameras send, and each --camera changes that for those whose names match.`,
		Example: "  mien bench site -f topology.yaml --size 1920x1080 --camera till-*,codec=h265,fps=25,faces=3",
		Args:    cobra.NoArgs,
		RunE: b.measure(func(ctx context.Context, report *bench.Report, _ []string) error {
			cameras, _ := b.Spec.Split()
			if len(cameras) == 0 {
				return wrongCall{errors.New("-f must name a topology that has cameras")}
			}
			scenes, err := scenesOf(cameras, b.Scene, changes)
			if err != nil {
				return wrongCall{err}
			}
			b.Spec.NATS = ""
			return b.Site(ctx, report, func(name string) scene.Scene { return scenes[name] })
		}),
	}
	b.loadFlags(command).StringArrayVar(&changes, "camera", nil,
		"`NAME,KEY=VALUE,…` sets size, fps, faces, clip, codec, keyframes or bitrate; NAME may hold * and ?")
	return command
}

// wrongCall is a mistake in the call that shows only once the topology is read.
type wrongCall struct{ error }

func (b *benchmark) capacityCommand() *cobra.Command {
	budget := bench.Budget{Delay: 250 * time.Millisecond, Dropped: 1}
	command := &cobra.Command{
		Use:     "capacity",
		Short:   "Find the most cameras that keep within a budget of delay and drops",
		Example: "  mien bench capacity -f topology.yaml --clip lobby.mp4 --delay 500ms",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			b.cameras = budget.Most
			if budget.Delay <= 0 {
				return errors.New("--delay must be more than 0")
			}
			return nil
		},
		RunE: b.measure(func(ctx context.Context, report *bench.Report, _ []string) error {
			return b.Capacity(ctx, report, budget)
		}),
	}
	flags := b.loadFlags(command)
	b.budgetFlags(flags, &budget)
	flags.IntVar(&budget.Most, "most", 1024, "try no more than `N` cameras")
	return command
}

func (b *benchmark) modelsCommand() *cobra.Command {
	var job bench.Networks
	command := &cobra.Command{
		Use:     "models [NAME|FILE]...",
		Short:   "Time the face networks, each expression model and each descriptor, by batch size",
		Example: "  mien bench models dual-channel --device cuda --batches 1,32,1024",
		PreRunE: func(*cobra.Command, []string) error {
			if slices.ContainsFunc(job.Batches, func(n int) bool { return n < 1 || n > 1024 }) {
				return errors.New("--batches must each be from 1 to 1024")
			}
			return nil
		},
		RunE: b.measure(func(ctx context.Context, report *bench.Report, names []string) error {
			job.Models = names
			job.Device = b.inferDevice()
			job.Runs = b.Runs
			if len(names) == 0 {
				job.Models = expression.Names()
			}
			return job.Measure(ctx, report)
		}),
	}
	command.Flags().IntSliceVar(&job.Batches, "batches", []int{1, 8, 64}, "the batch `sizes`")
	return command
}

func (b *benchmark) workerCommand() *cobra.Command {
	var stages []string
	var wait time.Duration
	command := &cobra.Command{
		Use:     "worker -f topology.yaml",
		Short:   "Run some stages for a mien bench load or capacity on a cluster",
		Example: "  mien bench worker -f topology.yaml --stages decode,detect",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			b.Stages = stages
			if err := b.settle(); err != nil {
				return err
			} else if b.Spec.NATS == "" || slices.Contains(stages, topology.Sinks) {
				return errors.New("a worker needs a topology with nats, and leaves the sinks to the process that measures")
			}
			return failed(b.Work(command.Context(), wait))
		},
	}
	command.Flags().StringSliceVar(&stages, "stages", topology.Stages()[:len(topology.Stages())-1], "the `stages` that run here")
	command.Flags().DurationVar(&wait, "wait", 10*time.Minute, "how long to wait for the measurement to start")
	return command
}

// settle reads the topology, and checks the call.
func (b *benchmark) settle() (err error) {
	b.Log = newLog()
	b.Spec = new(setting.Defaults[spec.Spec]())
	if b.file != "" {
		if b.Spec, err = spec.Load(b.file); err != nil {
			return err
		}
	}
	if b.Spec.NATS != "" {
		b.RTSP = cmp.Or(b.RTSP, anyLoopbackPort)
	}
	if b.Runs < 1 || b.Runs > 100 || b.Duration < time.Second || b.Duration > time.Hour || b.cameras < 1 || b.cameras > 4096 {
		return errors.New("a measurement has 1 to 100 runs, each of 1s to 1h, and 1 to 4096 cameras")
	}
	return cmp.Or(b.Scene.Check(), setDevice(b.Spec, b.device), topology.CheckStages(b.Spec, b.Stages))
}

func (b *benchmark) inferDevice() inference.Device {
	return spec.SettingsOf[infer.Settings](&b.Spec.Stages).Device
}

// filler is a measurement, which fills a report.
type filler func(ctx context.Context, report *bench.Report, args []string) error

// measure makes a command of a measurement.
func (b *benchmark) measure(fill filler) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := b.settle(); err != nil {
			return err
		} else if !slices.Contains(b.Stages, topology.Sinks) {
			return errors.New("--stages must include sinks, where each frame is timed")
		}
		baseline, err := b.readBaseline()
		if err != nil {
			return err
		}
		report, err := b.NewReport(measuredFlags(command.Flags()))
		if err != nil {
			return err
		}
		err = fill(command.Context(), report, args)
		if errors.Is(err, inference.ErrNoDevice) || errors.As(err, &wrongCall{}) {
			return err
		} else if err != nil {
			return failed(err)
		}
		report.NoteBusy()
		if baseline != nil {
			report.Compare(baseline, float64(b.tolerance))
		}
		return failed(b.write(report))
	}
}

// readBaseline returns nil if none was asked for.
func (b *benchmark) readBaseline() (*bench.Report, error) {
	if b.baseline == "" {
		return nil, nil
	}
	if b.Runs < bench.LeastRuns {
		return nil, fmt.Errorf("--baseline needs --runs %d or more", bench.LeastRuns)
	}
	return bench.ReadBaseline(b.baseline)
}

// measuredFlags returns the value of each flag that bears on the measurement.
func measuredFlags(flags *pflag.FlagSet) map[string]string {
	values := map[string]string{}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"help", "json", "baseline", "tolerance"}, flag.Name) {
			values["--"+flag.Name] = spec.HideArguments(flag.Value.String(), os.Args[1:])
		}
	})
	return values
}

// write prints the report, and returns its failures.
func (b *benchmark) write(report *bench.Report) error {
	write := report.WriteTable
	if b.json {
		write = report.WriteJSON
		for _, note := range report.Notes {
			b.Log.Warn(note)
		}
	}
	err := write(os.Stdout)
	for _, why := range report.Failures {
		err = errors.Join(err, errors.New(why))
	}
	return err
}
