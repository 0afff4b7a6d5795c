package face

import (
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"mien/codecs"
)

// measures are distances on a face with its pose removed, in units of the span of its eyes. Each is
// the mean of the two sides.
type measures struct {
	innerBrow, outerBrow, browGap float64
	eyeOpening, lowerLid, cheek   float64
	cornerHeight, cornerDroop     float64
	mouthWidth, lipGap, jaw       float64
}

func (h Head) measure() measures {
	// between is the offset from the middle of some mesh points to the middle of others.
	between := func(from, to []int) (offset r3.Vec) {
		for _, i := range to {
			offset = r3.Add(offset, r3.Scale(1/float64(len(to)), vector(h.mesh, i)))
		}
		for _, i := range from {
			offset = r3.Sub(offset, r3.Scale(1/float64(len(from)), vector(h.mesh, i)))
		}
		return r3.Scale(1/h.span, h.turn.MulVecTrans(offset))
	}
	below := func(from, to []int) float64 { return between(from, to).Y }
	eyeCorners, mouthCorners, lowerLids := []int{33, 133, 362, 263}, []int{61, 291}, []int{145, 374}
	return measures{
		innerBrow:    below([]int{107, 55, 336, 285}, eyeCorners),
		outerBrow:    below([]int{63, 53, 293, 283}, eyeCorners),
		browGap:      between([]int{107, 55}, []int{336, 285}).X,
		eyeOpening:   below([]int{159, 386}, lowerLids),
		lowerLid:     below(eyeCorners, lowerLids),
		cheek:        below(eyeCorners, []int{50, 101, 205, 280, 330, 425}),
		cornerHeight: below(mouthCorners, []int{2}),
		cornerDroop:  below([]int{13, 14}, mouthCorners),
		mouthWidth:   between([]int{61}, []int{291}).X,
		lipGap:       below([]int{13}, []int{14}),
		jaw:          below([]int{2}, []int{152, 199}),
	}
}

var resting = sync.OnceValue(func() measures { return NewHead(mean().mesh).measure() })

// ActionUnits returns each of codecs.Units as its distance from the mean face: 0 there, and 5 for a
// full action. It may be more, or negative.
func (h Head) ActionUnits() codecs.Floats {
	m, rest := h.measure(), resting()
	lift, widening, parting := m.cornerHeight-rest.cornerHeight, m.mouthWidth-rest.mouthWidth, m.lipGap-rest.lipGap
	// Each term is over the change of a full action.
	shares := [len(codecs.Units)]float64{
		codecs.AU01: (m.innerBrow - rest.innerBrow) / 0.09,
		codecs.AU02: (m.outerBrow - rest.outerBrow) / 0.09,
		codecs.AU04: (rest.innerBrow - m.innerBrow + rest.browGap - m.browGap) / 0.09,
		codecs.AU05: (m.eyeOpening - m.lowerLid - rest.eyeOpening + rest.lowerLid) / 0.035,
		codecs.AU06: (rest.cheek - m.cheek) / 0.07,
		codecs.AU07: (rest.lowerLid - m.lowerLid) / 0.03,
		codecs.AU12: (lift + widening) / 0.3,
		codecs.AU15: (m.cornerDroop - rest.cornerDroop) / 0.06,
		codecs.AU20: (widening - 2*max(lift, 0)) / 0.15,
		codecs.AU25: parting / 0.2,
		codecs.AU26: (m.jaw - rest.jaw) / 0.25,
		codecs.AU45: (rest.eyeOpening - m.eyeOpening) / (0.75 * rest.eyeOpening),
	}
	units := make(codecs.Floats, len(shares))
	for i, share := range shares {
		units[i] = float32(5 * share)
	}
	return units
}
