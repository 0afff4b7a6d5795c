package units

import (
	"mien/codecs"
	"mien/models/face"
)

// The measures of a face. Each is a distance on its mesh, in units of the span of its eyes.
const (
	innerBrowHeight = iota
	outerBrowHeight
	browGap
	eyeOpening
	lowerLidDepth
	cheekDepth
	noseLength
	upperLipDepth
	lowerLipDepth
	lipGap
	lipThickness
	mouthWidth
	cornerDroop
	measureCount
)

type measures [measureCount]float64

// measure takes each measure as the mean of the two sides.
func measure(mesh codecs.Mesh) measures {
	head := face.NewHead(mesh)
	down := func(from, to []int) float64 { return head.Offset(from, to).Y }
	eyeCorners, lowerLids, noseBase := []int{33, 133, 362, 263}, []int{145, 374}, []int{2}
	m := measures{
		innerBrowHeight: down([]int{107, 55, 336, 285}, eyeCorners),
		outerBrowHeight: down([]int{63, 53, 293, 283}, eyeCorners),
		browGap:         head.Offset([]int{107, 55}, []int{336, 285}).X,
		eyeOpening:      down([]int{159, 386}, lowerLids),
		lowerLidDepth:   down(eyeCorners, lowerLids),
		cheekDepth:      down(eyeCorners, []int{50, 101, 205, 280, 330, 425}),
		noseLength:      down(eyeCorners, []int{98, 2, 327}),
		upperLipDepth:   down(noseBase, []int{37, 0, 267}),
		lowerLipDepth:   down(noseBase, []int{17}),
		lipGap:          down([]int{82, 13, 312}, []int{87, 14, 317}),
		lipThickness:    down([]int{0}, []int{13}) + down([]int{14}, []int{17}),
		mouthWidth:      head.Offset([]int{61}, []int{291}).X,
		cornerDroop:     down([]int{13, 14}, []int{61, 291}),
	}
	// The mesh takes the light part of a full lower lip for teeth.
	m[lipGap] -= 0.06 * m.fullLips()
	return m
}

// fullLips runs from 0, for the thinner half of neutral faces' lips, to 1 for the fullest tenth.
func (m measures) fullLips() float64 {
	return ramp(m[lipThickness], 0.175, 0.22)
}
