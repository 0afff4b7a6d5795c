// Package annotate draws a stream's results on its video.
package annotate

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"mien/codecs"
	"mien/codecs/video"
	"mien/sinks/results"
)

// ErrOtherVideo means that a file's frames are not those in the tables.
var ErrOtherVideo = errors.New("the video is not the one that was analysed")

// Job is one stream to draw.
type Job struct {
	Folder *results.Folder
	Stream string
	// Frames gives every frame of the video, and nil after the last.
	Frames func() (*codecs.Frame, error)
	// Blur hides each face, and leaves out the landmarks that would draw it again.
	Blur bool
}

// analysed is a row of the frames table.
type analysed struct {
	index         int64
	pts           float64
	width, height int
	failed        bool
}

// Write writes an MP4 from the first frame to the last that was analysed, and returns their number.
// It has the first frame's size, into which any other is fitted.
func (j Job) Write(path string) (int, error) {
	frames, err := j.readFrames()
	if err != nil {
		return 0, err
	}
	p := painter{Job: j, frames: frames, width: frames[0].width + frames[0].width%2, height: frames[0].height + frames[0].height%2}
	if j.Blur {
		if p.covers, err = j.readCovers(frames); err != nil {
			return 0, err
		}
	}
	encoder, err := video.NewEncoder(path, video.ForBrowsers, p.width, p.height)
	if err != nil {
		return 0, err
	}
	defer encoder.Close()
	next, stop := iter.Pull2(j.faces)
	defer stop()
	p.nextFace = next
	for count := 0; ; count++ {
		f, err := j.Frames()
		if err != nil {
			return 0, err
		} else if f == nil {
			return 0, fmt.Errorf("%w: it ends before frame %d", ErrOtherVideo, frames[len(frames)-1].index)
		}
		err = p.paint(f, encoder)
		if f.DropPicture(); err != nil {
			return 0, err
		} else if len(p.frames) == 0 {
			return count + 1, encoder.Finish()
		}
	}
}

func (j Job) readFrames() (frames []analysed, err error) {
	err = j.Folder.Scan("frames", []string{"stream", "frame", "pts", "width", "height", "error", "faces"}, func(row results.Row) error {
		if row.Text(0) != j.Stream {
			return nil
		} else if !row.Known(5) && !row.Known(6) {
			return errors.New("the folder holds only aggregates, and so no face to draw or to hide")
		}
		frames = append(frames, analysed{row.Int(1), row.Float(2), int(row.Int(3)), int(row.Int(4)), row.Known(5)})
		return nil
	})
	if err == nil && len(frames) == 0 {
		err = fmt.Errorf("the tables hold no frame of %s", j.Stream)
	}
	return frames, err
}

func (j Job) readCovers(frames []analysed) (*covers, error) {
	tracks, step := map[int64][]sighting{}, 0.0
	for i, f := range frames[1:] {
		step = max(step, f.pts-frames[i].pts)
	}
	for f, err := range j.faces {
		if err != nil {
			return nil, err
		}
		tracks[f.track] = append(tracks[f.track], sighting{f.pts, f.box})
	}
	return newCovers(slices.Collect(maps.Values(tracks)), step), nil
}

// faces yields the stream's in order.
func (j Job) faces(yield func(face, error) bool) {
	enough := errors.New("enough")
	columns := []string{"stream", "frame", "track", "emotion_smooth", "landmarks", "pts", "x", "y", "w", "h", "yaw", "pitch", "roll", "gaze_yaw", "gaze_pitch"}
	err := j.Folder.Scan("faces", columns, func(row results.Row) error {
		if row.Text(0) != j.Stream {
			return nil
		}
		f := face{frame: row.Int(1), track: row.Int(2), label: strings.Clone(row.Text(3)), landmarks: slices.Clone(row.List(4)), pts: row.Float(5), box: row.Box(6)}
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

// painter walks through the video and the tables together.
type painter struct {
	Job
	width, height int
	covers        *covers
	// frames are those still to come, and last the one before them, whose faces are shown.
	frames []analysed
	last   analysed
	shown  []face
	// ahead is a face of a later frame, or has no track.
	ahead    face
	nextFace func() (face, error, bool)
}

// advance takes up the faces of a frame that was analysed.
func (p *painter) advance(f *codecs.Frame) error {
	p.last, p.frames, p.shown = p.frames[0], p.frames[1:], nil
	if f.Width != p.last.width || f.Height != p.last.height || math.Abs(f.PTS-p.last.pts) > 1e-3 {
		return fmt.Errorf("%w: frame %d has another size or time", ErrOtherVideo, f.Index)
	}
	for more := true; more && (p.ahead.track == 0 || p.ahead.frame <= f.Index); {
		if p.ahead.track != 0 {
			p.shown = append(p.shown, p.ahead)
		}
		var err error
		if p.ahead, err, more = p.nextFace(); err != nil {
			return err
		}
	}
	return nil
}

func (p *painter) paint(f *codecs.Frame, encoder *video.Encoder) error {
	if f.Index == p.frames[0].index {
		if err := p.advance(f); err != nil {
			return err
		}
	}
	toView := codecs.Shift(0, 0)
	if f.Width+f.Width%2 != p.width || f.Height+f.Height%2 != p.height {
		zoom := min(float64(p.width)/float64(f.Width), float64(p.height)/float64(f.Height))
		toView = codecs.Scaling(zoom, zoom).Then(codecs.Shift((float64(p.width)-zoom*float64(f.Width))/2, (float64(p.height)-zoom*float64(f.Height))/2))
	}
	canvas, err := View(f, toView, p.width, p.height)
	if err != nil {
		return err
	}
	defer canvas.Close()
	pen := &pen{canvas: &canvas, toView: toView, width: max(min(p.width, p.height)/360, 1)}
	if p.Blur {
		for _, box := range p.covers.at(f.PTS) {
			pen.hide(box)
		}
		if p.last.failed || f.Width != p.last.width || f.Height != p.last.height { // Nobody knows where its faces are.
			pen.hide(codecs.Box{W: float64(f.Width), H: float64(f.Height)})
		}
	}
	for _, face := range p.shown {
		pen.face(face, !p.Blur)
	}
	pixels, err := canvas.DataPtrUint8()
	if err := errors.Join(pen.err, err); err != nil {
		return err
	}
	return encoder.Write(pixels, f.PTS)
}
