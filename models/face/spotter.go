package face

import (
	"math"
	"sync"

	"mien/codecs"
	"mien/models/imaging"
	"mien/models/inference"
)

// The spotter's file, as package spotter makes it. Its input is a grey picture of any size, as SpotterLevels gives
// it. Its output has these channels for each cell of SpotterCell pixels.
const (
	SpotLogit = iota
	// SpotX and SpotY lead from the cell's centre to the face's, in cells.
	SpotX
	SpotY
	// SpotSide is the logarithm of the face's side, in cells.
	SpotSide
	SpotValues
)

// These are the names of its input and output, and the pixels each way of a cell.
const (
	SpotterInput  = "image"
	SpotterOutput = "spots"
	SpotterCell   = 8
	// SpotterRange is the side of the largest face that the spotter finds, over Smallest.
	SpotterRange = 2.5
)

// logLevels has the logarithm of each grey, about 0. A dim face then differs from a bright one only by a constant.
var logLevels = func() (levels [256]float32) {
	const floor, middle = 12, 100 // The floor keeps the noise of black parts small.
	for grey := range levels {
		levels[grey] = float32(math.Log(float64(grey+floor) / middle))
	}
	return levels
}()

// SpotterLevels writes the spotter's input for a plane that has no gap between its rows.
func SpotterLevels(grey codecs.Plane, input []float32) {
	input = input[:len(grey.Pix)]
	for i, level := range grey.Pix {
		input[i] = logLevels[level]
	}
}

// Spotter is our own small network, which says where a face may be at a sixth of the detector's cost. It misses
// few faces, but also points at much else. It is safe for concurrent use.
type Spotter struct {
	session *inference.Session
	scratch sync.Pool
}

// spotterScratch is the memory of one run of the spotter.
type spotterScratch struct {
	grey          codecs.Plane
	input, output [1]inference.Tensor
}

// NewSpotter loads a file from mien train spotter.
func NewSpotter(file []byte, device inference.Device) (*Spotter, error) {
	session, err := inference.Open(file, device, []string{SpotterInput}, []string{SpotterOutput})
	if err != nil {
		return nil, err
	}
	return &Spotter{session: session, scratch: sync.Pool{New: func() any { return new(spotterScratch) }}}, nil
}

// Close frees the network.
func (n *Spotter) Close() { n.session.Close() }

// Spot returns the places in a view whose score is at least so high, best first. They have no eyes. It reads
// only the picture's luma.
func (n *Spotter) Spot(p *codecs.Picture, v View, least float32) ([]Detection, error) {
	s := n.scratch.Get().(*spotterScratch)
	defer n.scratch.Put(s)
	columns, rows := v.Width/SpotterCell, v.Height/SpotterCell
	imaging.Reshape(&s.grey, v.Width, v.Height)
	s.input[0].Resize(1, 1, v.Height, v.Width)
	s.output[0].Resize(1, SpotValues, rows, columns)
	if err := imaging.Warp(s.grey, p.Y, v.ToFrame.Then(p.ToStored)); err != nil {
		return nil, err
	}
	imaging.ToFullRange(s.grey, p.Colour)
	SpotterLevels(s.grey, s.input[0].Data)
	if err := n.session.Run(s.input[:], s.output[:]); err != nil {
		return nil, err
	}

	var found []Detection
	leastLogit := math.Log(float64(least / (1 - least)))
	toFrame := codecs.Scaling(SpotterCell, SpotterCell).Then(v.ToFrame)
	for i := range rows * columns {
		value := func(channel int) float64 { return float64(s.output[0].Data[channel*rows*columns+i]) }
		if value(SpotLogit) < leastLogit {
			continue
		}
		centre := codecs.Point{X: float64(i%columns) + 0.5 + value(SpotX), Y: float64(i/columns) + 0.5 + value(SpotY)}
		box := square(toFrame.Apply(centre), math.Exp(value(SpotSide))*toFrame.Zoom())
		found = append(found, Detection{Box: box, Score: sigmoid(float32(value(SpotLogit)))})
	}
	return Merge(found), nil
}
