package expression

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mien/codecs"
	"mien/models/imaging"
)

// View says how a model wants a face cut out of the picture.
type View struct {
	// Size is the side in pixels.
	Size   int  `json:"size"`
	Colour bool `json:"colour"`
	// Framing names the places of the eyes and the mouth. Margin then widens the view on each side, by
	// this share of its width, or narrows it if negative.
	Framing string  `json:"framing"`
	Margin  float64 `json:"margin"`
}

// Aligned returns the view that Mien's own networks read.
func Aligned(size int) View { return View{Size: size, Framing: FER2013} }

// Framings lists the names that a view's framing may have.
func Framings() []string { return slices.Sorted(maps.Keys(framings)) }

// Crop is a face in a view.
type Crop struct {
	View
	// Pixels has the grey plane, or else the red, the green and the blue one.
	Pixels []byte
}

// Channels counts the planes of the view's crops.
func (v View) Channels() int {
	if v.Colour {
		return 3
	}
	return 1
}

func (v View) String() string {
	if v.Colour {
		return fmt.Sprintf("colour at %d px", v.Size)
	}
	return fmt.Sprintf("grey at %d px", v.Size)
}

func (v View) check() error {
	const leastSize, leastMargin, mostMargin = 8, -0.25, 1.0
	switch {
	case v.Size < leastSize || v.Size > maxSize:
		return fmt.Errorf("its size must be %d to %d pixels, and is %d", leastSize, maxSize, v.Size)
	case !slices.Contains(Framings(), v.Framing):
		return fmt.Errorf("its framing must be %s, and is %q", strings.Join(Framings(), " or "), v.Framing)
	case !(v.Margin >= leastMargin && v.Margin <= mostMargin):
		return fmt.Errorf("its margin must be from %g to %g, and is %g", leastMargin, mostMargin, v.Margin)
	}
	return nil
}

// onto maps the view's pixels to an image that has a face's eyes and mouth at these marks.
func (v View) onto(marks anchors) codecs.Affine {
	pixel := (1 + 2*v.Margin) / float64(v.Size)
	return codecs.Affine{pixel, 0, -v.Margin, 0, pixel, -v.Margin}.Then(framings[v.Framing].onto(marks))
}

// Cut returns the face of a picture that has these landmarks.
func (v View) Cut(picture *codecs.Picture, landmarks codecs.Floats) (Crop, error) {
	toFrame := v.onto(anchorsOf(landmarks))
	if v.Colour {
		pixels, err := imaging.RGB(picture, toFrame, v.Size)
		return Crop{v, pixels}, err
	}
	grey, err := cutGrey(picture, toFrame, v.Size)
	return Crop{v, grey.Pix}, err
}

// choose returns the crop that has this view, or else the nearest that an aligned face gives. That one has
// no colour, and beyond the aligned face it repeats the edge.
func (v View) choose(aligned codecs.Plane, crops []Crop) (Crop, error) {
	if i := slices.IndexFunc(crops, func(c Crop) bool { return c.View == v }); i >= 0 {
		return crops[i], nil
	}
	grey, side := codecs.NewPlane(v.Size, v.Size), float64(aligned.Width)
	err := imaging.Warp(grey, aligned, v.onto(framings[FER2013]).Then(codecs.Scaling(side, side)))
	return Crop{v, bytes.Repeat(grey.Pix, v.Channels())}, err
}
