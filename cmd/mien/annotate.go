package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/models/face"
	"mien/models/inference"
	"mien/sinks/annotate"
	"mien/sinks/destination"
	"mien/sinks/results"
	"mien/stages/detect"
)

// annotation is a call of mien annotate.
type annotation struct {
	output        *destination.File
	stream, video string
	blur          bool
}

func annotateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "annotate DIR -o FILE.mp4",
		Short: "Draw the results on their video",
		Long: `Draw boxes, people's ids, labels, landmarks, the head's axes and gaze on a video that was analysed. The
MP4 has the source's timing, and no sound.

--blur makes its own search of every frame, and hides all that may be a face, whatever the run left out.
No search finds every face: watch the result before you share it.`,
		Example: `  mien annotate results -o annotated.mp4
  mien annotate results --stream interview.mp4 --blur -o anonymous.mp4`,
	}
	a := annotation{output: outputFlags(command, destination.Video, "", "the MP4 `file` to write")}
	flags := command.Flags()
	flags.StringVar(&a.stream, "stream", "", "the stream's `name`, if the folder has several")
	flags.StringVar(&a.video, "video", "", "the stream's `file`, if it has moved")
	flags.BoolVar(&a.blur, "blur", false, "hide every face")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	return onResults(command, func(folder *results.Folder) error {
		input, err := chooseInput(folder, a.stream)
		if err != nil {
			return err
		}
		if a.video == "" && input.Path == "" {
			return fmt.Errorf("%s came from a camera or a pipe, and Mien keeps no video; name its file with --video", input.Stream)
		}
		if err := checkOutputOf(folder, a.output, a.video, locate(input)); err != nil {
			return err
		}
		return failed(a.draw(command.Context(), folder, input))
	})
}

func chooseInput(folder *results.Folder, stream string) (results.Input, error) {
	inputs, _, err := folder.Inputs()
	if err != nil {
		return results.Input{}, failed(err)
	}
	maps.DeleteFunc(inputs, func(_ string, input results.Input) bool { return input.Status == codecs.Failed })
	names := slices.Sorted(maps.Keys(inputs))
	if stream == "" && len(names) == 1 {
		stream = names[0]
	}
	input, known := inputs[stream]
	if !known {
		return input, fmt.Errorf("name a stream with --stream; the manifests in %s have %d, such as %q",
			folder.Dir, len(names), names[:min(len(names), 5)])
	}
	return input, nil
}

func (a annotation) draw(ctx context.Context, folder *results.Folder, input results.Input) error {
	networks, err := face.Open(inference.CPU)
	if err != nil {
		return err
	}
	defer networks.Close()
	bar := newProgress("reading the video")
	defer bar.clear()
	recording, err := openRecording(ctx, networks, folder, input, a.video, bar)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, annotate.ErrOtherVideo) {
		return fmt.Errorf("%w; name the right file with --video, or analyse this one with mien run", err)
	}
	if err != nil {
		return err
	}

	var hide annotate.Search
	if a.blur {
		hide = func(frame *codecs.Frame, thorough bool) ([]codecs.Box, error) {
			return detect.Sweep(networks, frame, thorough)
		}
	}
	count := 0
	err = a.output.Write(func(file *os.File) (err error) {
		count, err = recording.Write(file.Name(), hide)
		return err
	})
	if err != nil {
		return err
	}
	bar.clear()
	fmt.Printf("wrote %d frames to %s\n", count, a.output.Path)
	return nil
}
