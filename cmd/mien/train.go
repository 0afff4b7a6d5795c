package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"mien/models/expression"
	"mien/models/train"
)

func trainCommand() *cobra.Command {
	var job train.Job
	var output string
	command := &cobra.Command{
		Use:   "train DATA -o FILE.onnx",
		Short: "Train an expression model, or fine-tune one on your own photos",
		Long: `Train an expression model. The epoch that does best on the validation split is kept. Each epoch is
saved to FILE.onnx.checkpoint, for --resume.

` + dataHelp,
		Example: `  mien train fer2013 -o my-model.onnx --epochs 25
  mien train photos -o mine.onnx --from dual-channel --epochs 10 --rate 0.001`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runTraining(command.Context(), job, args[0], output)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "the model `file` to write")
	flags.StringVar(&job.Model, "model", expression.Default, "the network: "+strings.Join(expression.Names(), ", "))
	flags.StringVar(&job.From, "from", "", "start from the weights of this `model`, built in or a file")
	flags.IntVar(&job.Epochs, "epochs", 60, "passes over the training faces")
	flags.IntVar(&job.Batch, "batch", 64, "faces in a step")
	flags.Float64Var(&job.Rate, "rate", 0.004, "the peak learning rate")
	flags.Float64Var(&job.Decay, "decay", 0.05, "weight decay")
	flags.Uint64Var(&job.Seed, "seed", 1, "seeds the weights, the order of faces and the augmentation")
	flags.IntVar(&job.Threads, "threads", runtime.GOMAXPROCS(0), "cores to use; lower it on a machine with other work")
	flags.BoolVar(&job.Resume, "resume", false, "go on from the checkpoint")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	return command
}

func runTraining(ctx context.Context, job train.Job, data, output string) (err error) {
	if err := job.Check(); err != nil {
		return err
	}
	job.Checkpoint = output + ".checkpoint"
	if _, err := os.Stat(job.Checkpoint); err == nil && !job.Resume {
		return fmt.Errorf("%s holds an unfinished run: add --resume, or delete it", job.Checkpoint)
	}
	if _, err := os.Stat(output); err == nil {
		return fmt.Errorf("%s exists: choose another name, or delete it", output)
	}
	if job.Data, err = openData(ctx, data); err != nil {
		return failed(err)
	}
	bar := newProgress("training")
	defer bar.clear()
	job.OnStep = bar.set
	job.OnResult = func(after string, accuracy float64) {
		bar.clear()
		fmt.Printf("%s, validation accuracy %.2f%%\n", after, 100*accuracy)
	}
	file, err := train.Run(ctx, job)
	if errors.Is(err, context.Canceled) {
		return failed(errors.New("interrupted; --resume goes on from the last finished epoch"))
	} else if err != nil {
		return failed(err)
	}
	if err := renameio.WriteFile(output, file, 0o644); err != nil {
		return failed(err)
	}
	fmt.Println("wrote", output)
	return failed(os.RemoveAll(job.Checkpoint))
}
