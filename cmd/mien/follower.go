package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
	"mien/models/inference"
	"mien/models/train"
	"mien/stages/decode"
)

func trainFollowerCommand() *cobra.Command {
	t := &following{}
	t.Model = "follower"
	t.Method = train.Following
	command := &cobra.Command{
		Use:   "follower DATA... --backgrounds FOLDER -o FILE.onnx",
		Short: "Train the network that follows a face from frame to frame",
		Long: `Train the follower, which is built into Mien as models/face/follower.onnx. Each DATA is the folder of
FER+, of which only the training faces are read, or a folder of photos with a face in each. Google's mesh
labels them. Each epoch is saved to FILE.onnx.checkpoint, for --resume, and the last is kept.`,
		Example: "  mien train follower fer2013 portraits --backgrounds backgrounds -o follower.onnx",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, data []string) error {
			if err := t.claimAndCheck(); err != nil {
				return err
			}
			return t.run(command.Context(), data)
		},
	}
	flags := command.Flags()
	flags.StringVar(&t.backgrounds, "backgrounds", "", "a `folder` of pictures that show no face to fit")
	flags.StringVar(&t.meshes, "meshes", "", "keep the labels in this `file`, so that another run need not make them again")
	flags.StringVar(&t.From, "from", "", "start from the weights of this follower `file`")
	flags.IntVar(&t.Epochs, "epochs", t.Epochs, "passes over the faces")
	flags.Float64Var(&t.Rate, "rate", t.Rate, "the highest learning rate")
	t.addRunFlags(flags)
	cobra.CheckErr(command.MarkFlagRequired("output"))
	cobra.CheckErr(command.MarkFlagRequired("backgrounds"))
	return command
}

// following is a call of mien train follower.
type following struct {
	training
	backgrounds, meshes string
}

func (t *following) run(ctx context.Context, data []string) error {
	backgrounds, err := readPhotos(ctx, t.backgrounds)
	if err != nil {
		return failed(err)
	}
	faces, err := t.label(ctx, data)
	if err != nil {
		return failed(err)
	}
	defer t.showProgress().clear()
	return t.keep(train.Follower(ctx, t.Job, faces, backgrounds))
}

// label returns the faces in some folders, and turned copies of them.
func (t *following) label(ctx context.Context, folders []string) (faces []follower.Face, err error) {
	networks, err := face.Open(inference.CPU)
	if err != nil {
		return nil, err
	}
	defer networks.Close()
	labeller := &follower.Labeller{Networks: networks, Threads: t.Threads}
	if t.meshes != "" {
		if err := labeller.Load(t.meshes); err != nil {
			return nil, err
		}
	}
	for _, folder := range folders {
		photos, err := readPhotos(ctx, folder)
		if err != nil {
			return nil, err
		}
		found, err := labeller.Faces(ctx, photos)
		if err != nil {
			return nil, err
		}
		fmt.Printf("%s: the mesh fits %d of %d photos\n", printable(folder), len(found), len(photos))
		faces = append(faces, found...)
	}
	turned, err := labeller.Turned(ctx, faces)
	if err != nil {
		return nil, err
	}
	fmt.Printf("the mesh fits %d turned copies\n", len(turned))
	if t.meshes != "" {
		err = labeller.Save(t.meshes)
	}
	return append(faces, turned...), err
}

func readPhotos(ctx context.Context, folder string) ([]codecs.Plane, error) {
	return dataset.Unlabelled(folder, func(path string) (codecs.Plane, error) { return readGrey(ctx, path) })
}

// readGrey returns a photo upright and in grey, shrunk if it is large.
func readGrey(ctx context.Context, path string) (codecs.Plane, error) {
	const longest = 640
	frame, err := decode.OneFrame(ctx, path, 0)
	if err != nil {
		return codecs.Plane{}, err
	}
	defer frame.DropPicture()
	width, height := float64(frame.Width), float64(frame.Height)
	zoom := max(width/longest, height/longest, 1)
	return imaging.Grey(frame.Picture, codecs.Scaling(zoom, zoom), max(int(width/zoom), 1), max(int(height/zoom), 1))
}
