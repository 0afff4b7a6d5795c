package descriptor

import "mien/codecs"

const rarityMaps = 4

// The square rings at distances 1 and 2, as (x, y), anticlockwise from the right.
var (
	innerRing = [8][2]int{{1, 0}, {1, -1}, {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}, {0, 1}, {1, 1}}
	outerRing = [16][2]int{
		{2, 0}, {2, -1}, {2, -2}, {1, -2}, {0, -2}, {-1, -2}, {-2, -2}, {-2, -1},
		{-2, 0}, {-2, 1}, {-2, 2}, {-1, 2}, {0, 2}, {1, 2}, {2, 2}, {2, 1},
	}
)

// rarityCodes returns the four maps of the inter-radial ring topology. In each of eight directions
// a pixel of one ring is compared with two of the other, and gives one bit: the outer pixel above
// both inner ones, the inner above both outer, and then the same two for below.
func rarityCodes(face codecs.Plane) (maps [rarityMaps]codecs.Plane) {
	p := padded(face, 2)
	for i := range maps {
		maps[i] = codecs.NewPlane(face.Width, face.Height)
	}
	for y := range face.Height {
		shifted := func(by [2]int) []byte { return p.Row(y + 2 + by[1])[2+by[0]:][:face.Width] }
		for i := range innerRing {
			inner, outer := shifted(innerRing[i]), shifted(outerRing[2*i])
			compare(maps[0].Row(y), maps[2].Row(y), i, outer, inner, shifted(innerRing[(i+1)%8]))
			compare(maps[1].Row(y), maps[3].Row(y), i, inner, shifted(outerRing[(2*i+15)%16]), shifted(outerRing[2*i+1]))
		}
	}
	return maps
}

// compare sets a bit in above where v exceeds both a and b, and in below where both exceed it.
func compare(above, below []byte, bit int, v, a, b []byte) {
	mask := byte(1) << bit
	for x, value := range v {
		toA, toB := int(a[x])-int(value), int(b[x])-int(value)
		above[x] |= mask & byte((toA&toB)>>63)
		below[x] |= mask & byte((-toA&-toB)>>63)
	}
}

// Rarity is the four RARITY maps, each code over 255.
func Rarity(face codecs.Plane, out []float32) error {
	for i, codes := range rarityCodes(face) {
		for j, code := range codes.Pix {
			out[i*len(codes.Pix)+j] = float32(code) / 255
		}
	}
	return nil
}

// RarityHistogram is, for each RARITY map in turn, the histogram of its 256 codes in each cell.
func RarityHistogram(face codecs.Plane, cell int, out []float32) error {
	n := len(out) / rarityMaps
	for i, codes := range rarityCodes(face) {
		histograms(codes, cell, 256, out[i*n:][:n])
	}
	return nil
}
