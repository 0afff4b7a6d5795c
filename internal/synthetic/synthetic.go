// Package synthetic makes up results, for the tests and benchmarks of what reads and stores them.
package synthetic

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/sinks/files"
	"mien/sinks/format"
	"mien/sinks/results"
)

// Labels are those of the default model.
var Labels = []string{"neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"}

// Frame returns the frame of a file that has this index, at 10 frames a second.
func Frame(stream string, index int, faces ...codecs.Face) *codecs.Frame {
	return &codecs.Frame{
		Envelope: codecs.Envelope{Stream: codecs.TokenOf(stream), Seq: int64(index + 1)},
		Name:     stream, Index: int64(index), PTS: float64(index) / 10, Width: 1280, Height: 720, Faces: faces,
	}
}

// Face returns a usable one that is so happy, and otherwise neutral.
func Face(track int64, box codecs.Box, happiness float32) codecs.Face {
	f := codecs.Face{Track: track, Box: box, Score: 1, Quality: 1, Pose: &codecs.Pose{}, Units: make(codecs.Floats, len(codecs.Units))}
	f.Probabilities = append(codecs.Floats{1 - happiness, happiness}, make(codecs.Floats, len(Labels)-2)...)
	return f
}

// Noisy returns a face with every column of a default run, and values that compress as badly as real ones.
func Noisy(track int64, random *rand.Rand) codecs.Face {
	values := func(n int, scale float32) (v codecs.Floats) {
		for range n {
			v = append(v, scale*random.Float32())
		}
		return v
	}
	angles := values(3, 30)
	return codecs.Face{
		Track: track, Box: codecs.Box{X: 1000 * random.Float64(), Y: 500 * random.Float64(), W: 100 * math.Pi, H: 100 * math.E}, Score: random.Float32(),
		Landmarks: values(2*codecs.LandmarkPoints, 700), Pose: &codecs.Pose{Yaw: angles[0], Pitch: angles[1], Roll: angles[2]},
		Probabilities: values(len(Labels), 0.25), Units: values(len(codecs.Units), 5), Position: values(3, 900),
		Quality: random.Float32(), Occluded: new(false), Smooth: new(0),
	}
}

// Store has fill write frames to a new folder in a format, as the sinks stage would, and opens that.
func Store(t testing.TB, f format.Format, fill func(write func(...*codecs.Frame))) *results.Folder {
	run, output := codecs.Run{ID: codecs.NewRunID(), Labels: Labels}, files.Output{Dir: t.TempDir(), Format: f}
	sink, err := files.Open(files.Options{Outputs: []files.Output{output}, RollEvery: time.Hour, RollSize: 128e6}, run)
	require.NoError(t, err)
	due, rolled := make(chan struct{}, 4), make(chan error, 1)
	go func() {
		var err error
		for range due {
			err = cmp.Or(err, sink.Sync(), sink.Maintain(false))
		}
		rolled <- err
	}()
	rows := 0
	fill(func(frames ...*codecs.Frame) {
		for _, frame := range frames {
			frame.Run, rows = run.ID, rows+len(frame.Faces)
		}
		if err := sink.Write(frames); err != nil {
			t.Fatal(err)
		}
		if rows > 50_000 {
			rows = 0
			due <- struct{}{}
		}
	})
	close(due)
	require.NoError(t, cmp.Or(<-rolled, sink.Close()))
	folder, err := results.Open(output.Dir)
	require.NoError(t, err)
	return folder
}

// Crowd writes so many face rows: four to a frame, from eight streams, with a new track every 100 seconds.
func Crowd(rows int) func(write func(...*codecs.Frame)) {
	const streams, faces = 8, 4
	random, pool := rand.New(rand.NewPCG(1, 1)), make([]codecs.Face, 50_000)
	for i := range pool {
		pool[i] = Noisy(0, random)
	}
	return func(write func(...*codecs.Frame)) {
		for index := range rows / streams / faces {
			frames := make([]*codecs.Frame, streams)
			for i := range frames {
				f := Frame("recording-"+strconv.Itoa(i)+".mp4", index, pool[(index*streams+i)*faces%len(pool):][:faces]...)
				for j := range f.Faces {
					f.Faces[j].Track = int64(index/1000*faces + j + 1)
				}
				if frames[i] = f; index%20 == 19 {
					f.Episodes = []codecs.Episode{{Track: f.Faces[0].Track, Emotion: Labels[1], Start: f.PTS - 1, Apex: f.PTS, End: f.PTS, Peak: 1}}
				}
			}
			write(frames...)
		}
	}
}
