package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"mien/codecs/sheet"
	"mien/models/face"
	"mien/models/inference"
	"mien/models/signature"
	"mien/models/train"
)

func trainSignatureCommand() *cobra.Command {
	t := &training{}
	t.Model = "signature"
	t.Method = train.Signing
	command := &cobra.Command{
		Use:   "signature SHEET.csv -o FILE.onnx",
		Short: "Train the network that tells the people of a stream apart",
		Long: `Train the signature network, which is built into Mien as models/face/signature.onnx. The sheet has the
columns path and subject, and a face fills each photo. One subject in twelve is held back, to report on.
Each epoch is saved to FILE.onnx.checkpoint, for --resume, and the last is kept.`,
		Example: "  mien train signature portraits/labels.csv -o signature.onnx",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := t.claimAndCheck(); err != nil {
				return err
			}
			subjects, err := readSubjects(command.Context(), args[0])
			if err != nil {
				return failed(err)
			}
			defer t.showProgress().clear()
			return t.keep(train.Signature(command.Context(), t.Job, subjects))
		},
	}
	flags := command.Flags()
	flags.IntVar(&t.Epochs, "epochs", t.Epochs, "passes over the photos")
	flags.IntVar(&t.Batch, "batch", t.Batch, "faces in each step")
	flags.Float64Var(&t.Rate, "rate", t.Rate, "the highest learning rate")
	t.addRunFlags(flags)
	cobra.CheckErr(command.MarkFlagRequired("output"))
	return command
}

// readSubjects returns the people in a sheet, in the order of their first photos that the follower fits.
func readSubjects(ctx context.Context, path string) (subjects []signature.Subject, err error) {
	follower, err := face.OpenFollower(inference.CPU)
	if err != nil {
		return nil, err
	}
	defer follower.Close()
	places := map[string]int{}
	var photos, fitted uint64
	err = sheet.Read(path, []string{"path", "subject"}, func(row sheet.Row) error {
		file, name := row.Cells[0], row.Cells[1]
		if name == "" {
			return fmt.Errorf("%s has no subject", file)
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(path), file)
		}
		photo, err := readGrey(ctx, file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		photos++
		portrait, err := signature.NewPortrait(follower, photo, photos)
		if portrait == nil {
			return err
		}
		fitted++
		if _, known := places[name]; !known {
			places[name] = len(subjects)
			subjects = append(subjects, nil)
		}
		subjects[places[name]] = append(subjects[places[name]], portrait)
		return nil
	})
	if err == nil {
		fmt.Printf("the mesh fits %d of %d photos, of %d subjects\n", fitted, photos, len(subjects))
	}
	return subjects, err
}
