package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"mien/sinks/annotate"
	"mien/sinks/report"
	"mien/sinks/results"
	"mien/stages/decode"
)

func reportCommand() *cobra.Command {
	var output string
	var faces bool
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Write one HTML page about the results, which works offline",
		Example: `  mien report results
  mien report results -o study.html --faces`,
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the HTML `file` to write (default DIR/report.html)")
	command.Flags().BoolVar(&faces, "faces", false, "show a small photo of each track, cut from its video")
	return onResults(command, func(folder *results.Folder) error {
		dir, err := filepath.Abs(folder.Dir)
		if err != nil {
			return failed(err)
		}
		var photograph report.Photographer
		if faces {
			inputs, _, err := folder.Inputs()
			if err != nil {
				return failed(err)
			}
			photograph = func(stream string, sightings []report.Sighting) ([][]byte, error) {
				if input, known := inputs[stream]; known && input.Path == "" { // A camera's frames are gone.
					return make([][]byte, len(sightings)), nil
				}
				return portraits(command.Context(), videoOf(inputs[stream].Path, stream), sightings)
			}
		}
		output = cmp.Or(output, filepath.Join(folder.Dir, "report.html"))
		err = writeFile(output, func(file *os.File) error { return report.Write(file, folder, filepath.Base(dir), photograph) })
		if err == nil {
			fmt.Printf("%-12s %s\n", "report", output)
		}
		return err
	})
}

func portraits(ctx context.Context, path string, sightings []report.Sighting) (photos [][]byte, err error) {
	file, err := decode.OpenFile(ctx, path, decode.Selection{From: sightings[0].Frame}, runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer file.Close()
	for len(photos) < len(sightings) && err == nil {
		frame, _ := file.Next()
		if frame == nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", path, annotate.ErrOtherVideo))
		}
		for len(photos) < len(sightings) && sightings[len(photos)].Frame == frame.Index && err == nil {
			var photo []byte
			photo, err = annotate.Portrait(frame, sightings[len(photos)].Box)
			photos = append(photos, photo)
		}
		frame.DropPicture()
	}
	return photos, err
}
