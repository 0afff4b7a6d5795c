package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/models/face"
	"mien/models/inference"
	"mien/sinks/annotate"
	"mien/sinks/destination"
	"mien/sinks/report"
	"mien/sinks/results"
	"mien/stages/decode"
)

func reportCommand() *cobra.Command {
	var faces bool
	command := &cobra.Command{
		Use:   "report DIR",
		Short: "Write one HTML page about the results, which works offline",
		Example: `  mien report results
  mien report results -o study.html --faces --events events.csv
  mien report site --from yesterday --to today --stream lobby`,
	}
	output := outputFlags(command, destination.Report, "", "the HTML `file` to write, or - (default DIR/report.html)")
	command.Flags().BoolVar(&faces, "faces", false, "show a small photo of each person, cut from its video")
	design := designFlags(command)
	design.Courses = true
	return onSelection(command, func(folder *results.Folder) error {
		output.Path = cmp.Or(output.Path, filepath.Join(folder.Dir, "report.html"))
		if err := checkOutputOf(folder, output, design.Sheets()...); err != nil {
			return err
		}
		options := report.Options{Find: func(input results.Input) report.Recording { return linkTo(input, output.Path) }}
		if len(design.Events) > 0 {
			var err error
			if options.Study, err = readStudy(folder, *design); err != nil {
				return err
			}
		} else if design.Participants != "" {
			return errors.New("--participants needs --events, as the report shows a study by its stimuli")
		}
		if err := writeReport(command.Context(), folder, output, options, faces); err != nil {
			return failed(err)
		}
		announce(output, fmt.Sprintf("%-12s %s", "report", output.Path))
		return nil
	})
}

func writeReport(
	ctx context.Context, folder *results.Folder, output *destination.File, options report.Options, faces bool,
) error {
	dir, err := filepath.Abs(folder.Dir)
	if err != nil {
		return err
	}
	options.Title = filepath.Base(dir)
	if faces {
		networks, err := face.Open(inference.CPU)
		if err != nil {
			return err
		}
		defer networks.Close()
		if options.Photograph, err = photographer(ctx, networks, folder); err != nil {
			return err
		}
	}
	return output.Write(func(file *os.File) error { return report.Write(file, folder, options) })
}

// linkTo tells the page at a path where an input's file is: first by the way from the page, which holds if the two
// are moved together, and then from the root. A file that is missing is linked all the same, as it may come back.
func linkTo(input results.Input, page string) report.Recording {
	path, _ := filepath.Abs(locate(input)) // It fails only without a working folder, and then there is no link.
	page, _ = filepath.Abs(page)
	recording := report.Recording{Path: path}
	if input.Content != nil {
		recording.Size = input.Content.Size
	}
	switch {
	case input.Stream == "-":
		recording.Fault = "The recording came from standard input."
	case input.Content != nil && exists(path) && !hasContent(path, input.Content) && !input.Content.GrewInto(path):
		recording.Fault = path + " is no longer the file that was analysed."
	default:
		relative, _ := filepath.Rel(filepath.Dir(page), path) // Both are absolute.
		recording.URLs = []string{(&url.URL{Path: relative}).String(), (&url.URL{Scheme: "file", Path: path}).String()}
	}
	return recording
}

// photographer cuts photos only from the files that were analysed. The people of a file that is missing get none.
func photographer(ctx context.Context, networks *face.Networks, folder *results.Folder) (report.Photographer, error) {
	inputs, _, err := folder.Inputs()
	return func(stream string, sightings []report.Sighting) ([][]byte, error) {
		input, known := inputs[stream]
		if known && input.Path == "" { // A camera's frames are gone.
			return nil, nil
		}
		input.Stream = stream
		bar := newProgress("reading the video")
		defer bar.clear()
		recording, err := openRecording(ctx, networks, folder, input, "", bar)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			fmt.Fprintln(os.Stderr, "mien:", printable(stream), "is missing, so its people have no photo")
			return nil, nil
		case errors.Is(err, annotate.ErrOtherVideo):
			return nil, fmt.Errorf("%w; put the right file there, or leave out --faces", err)
		case err != nil:
			return nil, err
		}
		return recording.portraits(ctx, sightings)
	}, err
}

// portraits returns a photo for each of some sightings, which are in order of frame.
func (r recording) portraits(ctx context.Context, sightings []report.Sighting) (photos [][]byte, err error) {
	file, err := decode.OpenFile(ctx, r.path, decode.Selection{From: sightings[0].Frame}, runtime.GOMAXPROCS(0))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.path, err)
	}
	defer file.Close()
	for len(sightings) > 0 && err == nil {
		frame, _ := file.Next()
		if frame == nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", r.path, annotate.ErrOtherVideo))
		}
		for len(sightings) > 0 && sightings[0].Frame == frame.Index && err == nil {
			var photo []byte
			photo, err = r.portrait(frame, sightings[0])
			photos = append(photos, photo)
			sightings = sightings[1:]
		}
		frame.DropPicture()
	}
	return photos, err
}

// portrait returns nil for a face that may be another person's.
func (r recording) portrait(frame *codecs.Frame, sighting report.Sighting) ([]byte, error) {
	if r.refit != nil {
		shown, err := r.refit.Shows(frame, sighting.Box, sighting.Landmarks)
		if !shown {
			return nil, err
		}
	}
	return annotate.Portrait(frame, sighting.Box)
}
