package annotate

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"mien/codecs"
	"mien/sinks/results"
)

// ErrOtherVideo means that a file's frames are not those in the tables.
var ErrOtherVideo = errors.New("the video is not the one that was analysed")

// Video yields a file's frames from its start, each time that it is ranged over. The caller drops their pictures.
type Video iter.Seq2[*codecs.Frame, error]

// through calls each with the frames up to the one with the index last, which the video must reach.
func (v Video) through(last int64, each func(*codecs.Frame) error) error {
	for frame, err := range v {
		if err != nil {
			return err
		}
		index := frame.Index
		if err := each(frame); err != nil || index >= last {
			return err
		}
	}
	return fmt.Errorf("%w: it ends before frame %d", ErrOtherVideo, last)
}

// Stream is a video with its results.
type Stream struct {
	Folder *results.Folder
	Name   string
	Video  Video
}

// analysed is a row of the frames table.
type analysed struct {
	index         int64
	pts           float64
	width, height int
}

// face is a row of the faces table.
type face struct {
	frame, track, person int64
	pts                  float64
	box                  codecs.Box
	label                string
	quality              float64
	// landmarks, pose and gaze are empty where they are not known.
	landmarks  []float32
	pose, gaze []float64
}

// frames returns the frames that were analysed, in order. There is at least one.
func (s Stream) frames() (frames []analysed, err error) {
	columns := []string{"stream", "frame", "pts", "width", "height", "error", "faces"}
	err = s.Folder.Scan("frames", columns, func(row results.Row) error {
		if row.Text(0) != s.Name {
			return nil
		}
		if !row.Known(5) && !row.Known(6) {
			return errors.New("the folder holds only aggregates, and so no face to draw")
		}
		frames = append(frames, analysed{row.Int(1), row.Float(2), int(row.Int(3)), int(row.Int(4))})
		return nil
	})
	if err == nil && len(frames) == 0 {
		err = fmt.Errorf("the tables hold no frame of %s", s.Name)
	}
	return frames, err
}

// faces yields the stream's faces in order of frame.
func (s Stream) faces(yield func(face, error) bool) {
	people, err := s.Folder.People()
	if err != nil {
		yield(face{}, err)
		return
	}
	enough := errors.New("enough")
	columns := []string{
		"stream", "frame", "track", "emotion_smooth", "landmarks", "pts", "x", "y", "w", "h",
		"yaw", "pitch", "roll", "gaze_yaw", "gaze_pitch", "quality",
	}
	err = s.Folder.Scan("faces", columns, func(row results.Row) error {
		if row.Text(0) != s.Name {
			return nil
		}
		f := face{
			frame:     row.Int(1),
			track:     row.Int(2),
			person:    people[s.Name].Of(row.Int(2)),
			label:     strings.Clone(row.Text(3)),
			landmarks: slices.Clone(row.List(4)),
			pts:       row.Float(5),
			box:       row.Box(6),
			quality:   row.Float(15),
		}
		if row.Known(10) {
			f.pose = []float64{row.Float(10), row.Float(11), row.Float(12)}
		}
		if row.Known(13) {
			f.gaze = []float64{row.Float(13), row.Float(14)}
		}
		if !yield(f, nil) {
			return enough
		}
		return nil
	})
	if err != nil && !errors.Is(err, enough) {
		yield(face{}, err)
	}
}

// walk goes through the video and the tables together, up to the last of frames. It calls each with
// every frame of the video, and the faces of the latest frame that was analysed. The picture is valid
// during the call. A frame of another size or time than its row gives ErrOtherVideo.
func (s Stream) walk(frames []analysed, each func(*codecs.Frame, []face) error) error {
	nextFace, stop := iter.Pull2(s.faces)
	defer stop()
	ahead, err, more := nextFace()
	var faces []face
	return s.Video.through(frames[len(frames)-1].index, func(frame *codecs.Frame) error {
		defer frame.DropPicture()
		if row := frames[0]; frame.Index == row.index {
			if frame.Width != row.width || frame.Height != row.height || math.Abs(frame.PTS-row.pts) > 1e-3 {
				return fmt.Errorf("%w: frame %d has another size or time", ErrOtherVideo, frame.Index)
			}
			frames = frames[1:]
			faces = nil
			for more && err == nil && ahead.frame <= frame.Index {
				faces = append(faces, ahead)
				ahead, err, more = nextFace()
			}
		}
		if err != nil {
			return err
		}
		return each(frame, faces)
	})
}
