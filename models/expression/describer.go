package expression

import (
	"fmt"

	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/imaging"
)

// Describer computes a model's inputs. It is safe for concurrent use.
type Describer struct {
	descriptors []descriptor.Descriptor
	// length counts the values of them all, for a face with this side.
	length, side int
	// view is set for an imported model.
	view *View
}

// NewDescriber returns the describer for the model with this card.
func NewDescriber(card Card) (Describer, error) {
	if card.Imported != nil {
		only := card.Imported.descriptor()
		return Describer{descriptors: []descriptor.Descriptor{only}, length: only.Shape.Len(), view: &card.Imported.View}, nil
	}
	d := Describer{side: card.Input}
	for _, name := range card.Descriptors {
		next, err := descriptor.New(name, card.Input)
		if err != nil {
			return d, err
		}
		d.descriptors, d.length = append(d.descriptors, next), d.length+next.Shape.Len()
	}
	return d, nil
}

// Describe returns the descriptors of an aligned face, one after another. An imported model reads the
// crop that has its view. If there is none, it makes do with the aligned face.
func (d Describer) Describe(face codecs.Plane, crops ...Crop) ([]float32, error) {
	if d.view != nil {
		crop, err := d.view.choose(face, crops)
		if err != nil {
			return nil, err
		}
		return d.describeCrop(crop.Pixels)
	}
	if face.Width != d.side {
		scaled, zoom := codecs.NewPlane(d.side, d.side), float64(face.Width)/float64(d.side)
		if err := imaging.Warp(scaled, face, codecs.Scaling(zoom, zoom)); err != nil {
			return nil, err
		}
		face = scaled
	}
	return d.compute(face)
}

// describeCrop returns an imported model's input, given the pixels of its view.
func (d Describer) describeCrop(pixels []byte) ([]float32, error) {
	if d.view == nil || len(pixels) != d.length {
		return nil, fmt.Errorf("a face arrived with a crop of %d bytes, which is not what the model reads", len(pixels))
	}
	side := d.view.Size
	return d.compute(codecs.Plane{Pix: pixels, Width: side, Height: len(pixels) / side, Stride: side})
}

func (d Describer) compute(face codecs.Plane) ([]float32, error) {
	values, at := make([]float32, d.length), 0
	for _, next := range d.descriptors {
		if err := next.Compute(face, values[at:][:next.Shape.Len()]); err != nil {
			return nil, err
		}
		at += next.Shape.Len()
	}
	return values, nil
}
