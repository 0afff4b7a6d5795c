package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/models/face"
	"mien/models/inference"
	"mien/models/spotter"
	"mien/models/train"
)

func trainSpotterCommand() *cobra.Command {
	t := &spotting{}
	t.Model = "spotter"
	t.Method = train.Spotting
	command := &cobra.Command{
		Use:   "spotter DATA... --backgrounds FOLDER -o FILE.onnx",
		Short: "Train the network that says where a face may be",
		Long: `Train the spotter, which is built into Mien as models/face/spotter.onnx. Each DATA is the folder of FER+,
of which only the training faces are read, or a folder of photos with a face in the middle of each. The
detector labels them. Each epoch is saved to FILE.onnx.checkpoint, for --resume, and the last is kept.`,
		Example: "  mien train spotter fer2013 portraits --backgrounds backgrounds -o spotter.onnx",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, data []string) error {
			if err := t.claimAndCheck(); err != nil {
				return err
			}
			sets, backgrounds, err := t.label(command.Context(), data)
			if err != nil {
				return failed(err)
			}
			defer t.showProgress().clear()
			return t.keep(train.Spotter(command.Context(), t.Job, sets, backgrounds))
		},
	}
	flags := command.Flags()
	flags.StringVar(&t.backgrounds, "backgrounds", "", "a `folder` of other pictures; any face in them is painted over")
	flags.IntVar(&t.Epochs, "epochs", t.Epochs, "passes over the faces")
	flags.Float64Var(&t.Rate, "rate", t.Rate, "the highest learning rate")
	t.addRunFlags(flags)
	cobra.CheckErr(command.MarkFlagRequired("output"))
	cobra.CheckErr(command.MarkFlagRequired("backgrounds"))
	return command
}

// spotting is a call of mien train spotter.
type spotting struct {
	training
	backgrounds string
}

// label returns the heads in each of some folders, and the backgrounds.
func (t *spotting) label(ctx context.Context, folders []string) ([][]spotter.Head, []codecs.Plane, error) {
	backgrounds, err := readPhotos(ctx, t.backgrounds)
	if err != nil {
		return nil, nil, err
	}
	labeller := spotter.Labeller{Threads: t.Threads}
	if labeller.Detector, err = face.OpenDetector(inference.CPU); err != nil {
		return nil, nil, err
	}
	defer labeller.Detector.Close()
	if labeller.Follower, err = face.OpenFollower(inference.CPU); err != nil {
		return nil, nil, err
	}
	defer labeller.Follower.Close()

	for _, background := range backgrounds {
		if err := labeller.Blank(background); err != nil {
			return nil, nil, err
		}
	}
	var sets [][]spotter.Head
	for _, folder := range folders {
		photos, err := readPhotos(ctx, folder)
		if err != nil {
			return nil, nil, err
		}
		heads, err := labeller.Heads(ctx, photos)
		if err != nil {
			return nil, nil, err
		}
		fmt.Printf("%s: %d heads, with turned copies, from %d photos\n", printable(folder), len(heads), len(photos))
		sets = append(sets, heads)
	}
	return sets, backgrounds, nil
}
