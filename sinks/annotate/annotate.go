// Package annotate draws on frames: a stream's results, a source's zones, and blurs over faces.
package annotate

import (
	"errors"
	"maps"
	"slices"

	"mien/codecs"
	"mien/codecs/video"
)

// Write writes an MP4 from the first frame to the last that was analysed, and returns their number.
// The MP4 has the first frame's size, into which any other is fitted.
//
// If hide is given, every face that it finds or the tables hold is blurred, and the landmarks, which
// would draw the face again, are left out. The video is then read twice.
func (s Stream) Write(path string, hide Search) (count int, err error) {
	frames, err := s.frames()
	if err != nil {
		return 0, err
	}
	p := painter{width: even(frames[0].width), height: even(frames[0].height)}
	if hide != nil {
		p.covers, err = s.covers(frames[len(frames)-1].index, hide)
		if err != nil {
			return 0, err
		}
	}
	p.encoder, err = video.NewEncoder(path, video.ForBrowsers, p.width, p.height)
	if err != nil {
		return 0, err
	}
	defer p.encoder.Close()
	err = s.walk(frames, func(frame *codecs.Frame, faces []face) error {
		count++
		return p.paint(frame, faces)
	})
	if err != nil {
		return 0, err
	}
	return count, p.encoder.Finish()
}

// covers joins the tracks in the tables with those of a search up to the frame with the index last.
func (s Stream) covers(last int64, search Search) (*covers, error) {
	stored := map[int64]track{}
	for f, err := range s.faces {
		if err != nil {
			return nil, err
		}
		stored[f.track] = append(stored[f.track], sighting{f.pts, f.box})
	}
	tracks, err := searchVideo(s.Video, last, search)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(stored)) {
		tracks = append(tracks, stored[id])
	}
	return newCovers(tracks), nil
}

func even(length int) int { return length + length%2 }

// painter draws frames, and encodes them.
type painter struct {
	width, height int
	encoder       *video.Encoder
	// covers is nil unless faces are to be hidden.
	covers *covers
}

func (p *painter) paint(frame *codecs.Frame, faces []face) error {
	toView := p.fit(frame)
	canvas, err := View(frame, toView, p.width, p.height)
	if err != nil {
		return err
	}
	defer canvas.Close()
	pen := &pen{canvas: &canvas, toView: toView, width: max(min(p.width, p.height)/360, 1)}
	if p.covers != nil {
		for _, box := range p.covers.at(frame.PTS) {
			pen.hide(box)
		}
	}
	for _, face := range faces {
		pen.face(face, p.covers == nil)
	}
	pixels, err := canvas.DataPtrUint8()
	if err := errors.Join(pen.err, err); err != nil {
		return err
	}
	return p.encoder.Write(pixels, frame.PTS)
}

// fit returns the map that puts the whole of a frame in the middle of the canvas.
func (p *painter) fit(frame *codecs.Frame) codecs.Affine {
	if even(frame.Width) == p.width && even(frame.Height) == p.height {
		return codecs.Shift(0, 0)
	}
	width, height := float64(frame.Width), float64(frame.Height)
	zoom := min(float64(p.width)/width, float64(p.height)/height)
	centre := codecs.Shift((float64(p.width)-zoom*width)/2, (float64(p.height)-zoom*height)/2)
	return codecs.Scaling(zoom, zoom).Then(centre)
}
