package expression

import "mien/models/nn"

// Compact names the network that is built for speed on a CPU.
const Compact = "compact"

// compact has the convolutions of dualChannel's image branch, and so can start from that network's weights.
// Where that one pools, and so discards three results in four, this one strides and never computes them.
func compact(b *builder) *nn.Layer {
	b.side(b.Card.Size, 16)
	width := b.widths()
	x := b.in("image")
	for i, block := range imageBlocks {
		for j, channels := range block {
			stride := 1
			if j == len(block)-1 && i < len(imageBlocks)-1 {
				stride = 2
			}
			x = strided(x, 3, width(channels), stride).Norm().ReLU()
		}
	}
	return x.Average().Dropout(0.1).Dense(b.classes)
}
