package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/inference"
	"mien/models/train"
	"mien/models/units"
)

func trainUnitsCommand() *cobra.Command {
	t := &unitsTraining{}
	t.Model = "units"
	t.Method = train.UnitsMethod
	command := &cobra.Command{
		Use:   "units DATA... --meshes FOLDER -o FILE.onnx",
		Short: "Train the network that reads action units",
		Long: `Train the network for action units, which is built into Mien as models/face/units.onnx. Each DATA is
the folder of FER+, of which only the training faces are read, or a folder of photos with a labels.csv of
path, label and subject. For a DATA named NAME, the folder of meshes has NAME.meshes, from
models/units/meshes.py. Each epoch is saved to FILE.onnx.checkpoint, for --resume, and the last is kept.`,
		Example: "  mien train units fer2013 portraits --meshes meshes --resting poses -o units.onnx",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, data []string) error {
			if err := t.claimAndCheck(); err != nil {
				return err
			}
			examples, err := t.examples(command.Context(), data)
			if err != nil {
				return failed(err)
			}
			defer t.showProgress().clear()
			return t.keep(train.Units(command.Context(), t.Job, examples))
		},
	}
	flags := command.Flags()
	flags.StringVar(&t.meshes, "meshes", "", "the `folder` with the meshes of each DATA")
	flags.StringVar(&t.resting, "resting", "", "a `folder` of photos of faces at rest, at any pose")
	flags.IntVar(&t.Epochs, "epochs", t.Epochs, "passes over the faces")
	t.addRunFlags(flags)
	cobra.CheckErr(command.MarkFlagRequired("output"))
	cobra.CheckErr(command.MarkFlagRequired("meshes"))
	return command
}

// unitsTraining is a call of mien train units.
type unitsTraining struct {
	training
	meshes, resting string
}

func (t *unitsTraining) examples(ctx context.Context, folders []string) ([]units.Example, error) {
	var photos []units.Photo
	for _, folder := range folders {
		meshes := filepath.Join(t.meshes, filepath.Base(folder)+".meshes")
		found, err := units.ReadPhotos(folder, meshes, func(path string) (codecs.Plane, error) { return readGrey(ctx, path) })
		if err != nil {
			return nil, err
		}
		fmt.Printf("%s: %d faces have a mesh\n", printable(folder), len(found))
		photos = append(photos, found...)
	}
	resting, err := t.restingFaces(ctx)
	if err != nil {
		return nil, err
	}
	fitter, err := face.OpenFollower(inference.CPU)
	if err != nil {
		return nil, err
	}
	defer fitter.Close()
	examples, err := units.Examples(ctx, fitter, photos, resting)
	if err == nil {
		fmt.Printf("with %d faces at rest and turned copies, the follower fits %d\n", len(resting), len(examples))
	}
	return examples, err
}

func (t *unitsTraining) restingFaces(ctx context.Context) ([]follower.Face, error) {
	if t.resting == "" {
		return nil, nil
	}
	photos, err := readPhotos(ctx, t.resting)
	if err != nil {
		return nil, err
	}
	networks, err := face.Open(inference.CPU)
	if err != nil {
		return nil, err
	}
	defer networks.Close()
	return (&follower.Labeller{Networks: networks, Threads: t.Threads}).Faces(ctx, photos)
}
