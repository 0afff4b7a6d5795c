package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"mien/codecs"
	"mien/sinks/annotate"
	"mien/sinks/results"
	"mien/stages/decode"
)

func annotateCommand() *cobra.Command {
	var job annotate.Job
	var output, video string
	command := &cobra.Command{
		Use:   "annotate DIR -o FILE.mp4",
		Short: "Draw the results on their video",
		Long: `Draw boxes, track ids, labels, landmarks, the head's axes and gaze on a video that was analysed. The
MP4 has the source's timing, and no sound.

--blur hides each face that was found, on every frame of its track and for half a second around that.
A face that Mien never found is not hidden: watch the result before you share it.`,
		Example: `  mien annotate results -o annotated.mp4
  mien annotate results --stream interview.mp4 --blur -o anonymous.mp4`,
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "the MP4 `file` to write")
	flags.StringVar(&job.Stream, "stream", "", "the stream's `name`, if the folder has several")
	flags.StringVar(&video, "video", "", "the stream's `file`, if it has moved")
	flags.BoolVar(&job.Blur, "blur", false, "hide every face")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	return onResults(command, func(folder *results.Folder) error {
		input, err := chooseInput(folder, job.Stream)
		job.Folder, job.Stream = folder, input.Stream
		switch path := cmp.Or(video, videoOf(input.Path, input.Stream)); {
		case err != nil:
			return err
		case video == "" && input.Path == "":
			return fmt.Errorf("%s came from a camera or a pipe, and Mien keeps no video; name its file with --video", input.Stream)
		case job.Blur && input.Zoned:
			return errors.New("the faces outside this stream's zones are not known, and so cannot be hidden; analyse it without zones")
		case sameFile(output, path):
			return fmt.Errorf("%s is the video itself; choose another name", output)
		default:
			return writeFile(output, func(file *os.File) error { return draw(command.Context(), job, path, file.Name(), output) })
		}
	})
}

// videoOf returns where a stream's file is: where it was, or else where its name leads from here.
func videoOf(recorded, stream string) string {
	if _, err := os.Stat(recorded); err == nil {
		return recorded
	} else if _, err := os.Stat(stream); err == nil {
		return stream
	}
	return cmp.Or(recorded, stream)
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
		return input, fmt.Errorf("name a stream with --stream; the manifests in %s have %d, such as %q", folder.Dir, len(names), names[:min(len(names), 5)])
	}
	return input, nil
}

func draw(ctx context.Context, job annotate.Job, video, to, name string) error {
	file, err := decode.OpenFile(ctx, video, decode.Selection{}, 1)
	if err != nil {
		return fmt.Errorf("%s: %w; if it has moved, name it with --video", video, err)
	}
	defer file.Close()
	bar := newProgress("drawing")
	defer bar.clear()
	job.Frames = func() (*codecs.Frame, error) {
		frame, _ := file.Next()
		bar.set(int(1000*file.Progress()), 1000)
		return frame, ctx.Err()
	}
	count, err := job.Write(to)
	if bar.clear(); err == nil {
		fmt.Printf("wrote %d frames to %s\n", count, name)
	}
	return err
}
