package expression

import "mien/models/nn"

// DualChannel names the network that mien train builds unless another is asked for.
const DualChannel = "dual-channel"

// imageBlocks has the channels of each convolution of the image branch. The image is halved between blocks.
var imageBlocks = [][]int{{16, 16}, {32, 32}, {64, 64, 64}, {96, 96, 96}, {128, 128}}

// dualChannel is the network of "Facial Expression Recognition Based on Dual-Channel Fusion with
// Edge Features": twelve convolutions on the image, eight on its Canny edges, and a weighted sum of
// the two. It ends in the paper's 512 features at a width of 4. A branch whose weight is 0 is left out.
func dualChannel(b *builder) *nn.Layer {
	b.side(b.Card.Size, 16)
	alpha, beta, width := float32(b.number("alpha", 0.9, 0, 4)), float32(b.number("beta", 0.1, 0, 4)), b.widths()
	image := func() *nn.Layer {
		return vgg(b.in("image"), width, imageBlocks...)
	}
	edges := func() *nn.Layer {
		return vgg(b.in("canny"), width, []int{8}, []int{16}, []int{32, 32}, []int{48, 48}, []int{64, 128})
	}
	var fused *nn.Layer
	switch {
	case beta == 0:
		fused = image().Scale(alpha)
	case alpha == 0:
		fused = edges().Scale(beta)
	default:
		first, second := image(), edges()
		fused = first.Scale(alpha).Add(second.Scale(beta))
	}
	return fused.Dropout(0.2).Dense(b.classes)
}

// vgg stacks blocks of 3×3 convolutions, halves the size between blocks, and averages the last.
func vgg(x *nn.Layer, width func(int) int, blocks ...[]int) *nn.Layer {
	for i, block := range blocks {
		if i > 0 {
			x = x.MaxPool(2)
		}
		for _, channels := range block {
			x = x.Conv(width(channels), nn.Same(3)).Norm().ReLU()
		}
	}
	return x.Average()
}
