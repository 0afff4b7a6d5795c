package annotate

import (
	"fmt"
	"math"

	"mien/codecs"
)

// Refit returns how far some landmarks are, on average, from those of the face that a picture shows at their place.
type Refit func(picture *codecs.Picture, landmarks []float32) (pixels float64, err error)

// Shows reports whether a frame shows the very face that had a box and landmarks.
func (r Refit) Shows(frame *codecs.Frame, box codecs.Box, landmarks []float32) (bool, error) {
	// The landmarks of one picture agree to about 0.005 of the face's size. Those of two people in
	// the same pose and place are 0.02 or more apart.
	const tolerance = 0.015
	if len(landmarks) != 2*codecs.LandmarkPoints {
		return false, nil
	}
	distance, err := r(frame.Picture, landmarks)
	return distance < tolerance*max(box.W, box.H), err
}

// Verify gives ErrOtherVideo unless the video has the stored frames' sizes and times, and shows the
// stored faces. It is for a file whose bytes cannot tell, and reads the video once.
func (s Stream) Verify(refit Refit) error {
	const every = 0.25 // seconds between the frames that are looked at
	frames, err := s.frames()
	if err != nil {
		return err
	}
	var evidence evidence
	due := math.Inf(-1)
	err = s.walk(frames, func(frame *codecs.Frame, faces []face) error {
		if frame.PTS < due {
			return nil
		}
		for _, f := range faces {
			if f.frame != frame.Index || len(f.landmarks) == 0 || f.quality < codecs.GoodQuality {
				continue
			}
			due = frame.PTS + every
			shown, err := refit.Shows(frame, f.box, f.landmarks)
			if err != nil {
				return err
			}
			evidence.add(shown)
		}
		if evidence.lost() {
			return fmt.Errorf("%w: it shows other faces before frame %d", ErrOtherVideo, frame.Index)
		}
		return nil
	})
	if err == nil && !evidence.enough() {
		return fmt.Errorf("%w: it shows other faces", ErrOtherVideo)
	}
	return err
}

// evidence counts the stored faces that a video shows. Even the right video misses some, where the
// mesh lagged behind a fast face or fitted it badly.
type evidence struct {
	faces, shown int
	// missed counts the faces since the last that was shown.
	missed int
}

func (e *evidence) add(shown bool) {
	e.faces++
	e.missed++
	if shown {
		e.shown++
		e.missed = 0
	}
}

// lost reports a long stretch of other footage.
func (e *evidence) lost() bool { return e.missed >= 60 }

// enough reports whether the video as a whole is the right one.
func (e *evidence) enough() bool { return 4*e.shown >= e.faces }
