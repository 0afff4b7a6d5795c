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
	file, device, size string
	cameras            int
	json               bool
}

func benchCommand() *cobra.Command {
	b := &benchmark{cameras: 4}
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
  mien bench capacity -f topology.yaml --clip lobby.mp4 --size 1920x1080`,
		Args: cobra.NoArgs,
		RunE: b.measure(func(ctx context.Context, report *bench.Report, _ []string) error {
			if err := b.Files(ctx, report, nil); err != nil {
				return err
			}
			return b.Cameras(ctx, report, b.cameras)
		}),
	}
	flags := command.PersistentFlags()
	flags.StringVarP(&b.file, "file", "f", "", "the topology `file` to measure")
	flags.StringVar(&b.device, "device", "", deviceHelp)
	flags.IntVar(&b.Runs, "runs", 3, "measure `N` times, for the spread")
	flags.BoolVar(&b.json, "json", false, "write JSON, not a table")
	b.sceneFlags(command.Flags())
	command.AddCommand(b.fileCommand(), b.loadCommand(), b.capacityCommand(), b.modelsCommand(), b.workerCommand())
	return command
}

func (b *benchmark) sceneFlags(flags *pflag.FlagSet) {
	flags.StringVar(&b.size, "size", "1280x720", "the frames' `WIDTHxHEIGHT`")
	flags.IntVar(&b.Scene.FPS, "fps", 15, "`N` frames a second")
	flags.IntVar(&b.Scene.Faces, "faces", 1, "draw `N` faces")
}

func (b *benchmark) loadFlags(command *cobra.Command) *pflag.FlagSet {
	flags := command.Flags()
	b.sceneFlags(flags)
	flags.StringVar(&b.Scene.Clip, "clip", "", "show the first 20 s of this `video`, encoded as a camera's H.264, and not drawn faces")
	flags.DurationVar(&b.Duration, "duration", b.Duration, "how long to measure in each run")
	flags.StringVar(&b.RTSP, "rtsp", "", "serve the cameras over RTSP, as a cluster always does; workers on other hosts need --rtsp=`HOST:PORT`")
	flags.Lookup("rtsp").NoOptDefVal = anyLoopbackPort
	flags.StringSliceVar(&b.Stages, "stages", b.Stages, "in a cluster, the `stages` that run here; mien bench worker runs the others")
	command.MarkFlagsMutuallyExclusive("clip", "faces")
	return flags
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
	b.sceneFlags(command.Flags())
	return command
}

func (b *benchmark) loadCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "load",
		Short:   "Measure drops, delay, CPU and memory under simulated cameras",
		Example: "  mien bench load --cameras 8 --faces 2 --rtsp",
		Args:    cobra.NoArgs,
		RunE: b.measure(func(ctx context.Context, report *bench.Report, _ []string) error {
			return b.Cameras(ctx, report, b.cameras)
		}),
	}
	b.loadFlags(command).IntVar(&b.cameras, "cameras", b.cameras, "simulate `N` cameras")
	return command
}

func (b *benchmark) capacityCommand() *cobra.Command {
	var budget bench.Budget
	command := &cobra.Command{
		Use:     "capacity",
		Short:   "Find the most cameras that keep within a budget of delay and drops",
		Example: "  mien bench capacity -f topology.yaml --clip lobby.mp4 --delay 500ms",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if b.cameras = budget.Most; budget.Delay <= 0 || !(budget.Dropped >= 0) {
				return errors.New("--delay must be more than 0, and --dropped 0 or more")
			}
			return nil
		},
		RunE: b.measure(func(ctx context.Context, report *bench.Report, _ []string) error {
			return b.Capacity(ctx, report, budget)
		}),
	}
	flags := b.loadFlags(command)
	flags.DurationVar(&budget.Delay, "delay", 250*time.Millisecond, "the most delay at the 99th percentile, from when a frame is due")
	flags.Float64Var(&budget.Dropped, "dropped", 1, "the `percentage` of frames that may be dropped")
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
	if _, err := fmt.Sscanf(b.size, "%dx%d\n", &b.Scene.Width, &b.Scene.Height); err != nil {
		return errors.New("--size must look like 1280x720")
	}
	if b.Runs < 1 || b.Runs > 100 || b.Duration < time.Second || b.Duration > time.Hour || b.cameras < 1 || b.cameras > 4096 {
		return errors.New("a measurement has 1 to 100 runs, each of 1s to 1h, and 1 to 4096 cameras")
	}
	return cmp.Or(b.Scene.Check(), setDevice(b.Spec, b.device), topology.CheckStages(b.Spec, b.Stages))
}

func (b *benchmark) inferDevice() inference.Device {
	return spec.SettingsOf[infer.Settings](&b.Spec.Stages).Device
}

// measure makes a command of a function that fills a report.
func (b *benchmark) measure(fill func(context.Context, *bench.Report, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := b.settle(); err != nil {
			return err
		} else if !slices.Contains(b.Stages, topology.Sinks) {
			return errors.New("--stages must include sinks, where each frame is timed")
		}
		report := bench.NewReport(string(b.inferDevice()))
		if err := fill(command.Context(), report, args); errors.Is(err, inference.ErrNoDevice) {
			return err
		} else if err != nil {
			return failed(err)
		} else if b.json {
			return failed(report.WriteJSON(os.Stdout))
		}
		return failed(report.WriteTable(os.Stdout))
	}
}
