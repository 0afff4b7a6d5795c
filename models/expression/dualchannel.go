package expression

import "mien/models/nn"

// dualChannel is the network of "Facial Expression Recognition Based on Dual-Channel Fusion with
// Edge Features": twelve convolutions on the image, eight on its Canny edges, and a weighted sum of
// the two. It ends in 128 features where the paper has 512.
func dualChannel(in inputs, classes int) *nn.Layer {
	const alpha, beta = 0.9, 0.1
	image := vgg(in("image"), []int{16, 16}, []int{32, 32}, []int{64, 64, 64}, []int{96, 96, 96}, []int{128, 128})
	edges := vgg(in("canny"), []int{8}, []int{16}, []int{32, 32}, []int{48, 48}, []int{64, 128})
	return image.Scale(alpha).Add(edges.Scale(beta)).Dropout(0.2).Dense(classes)
}

// vgg stacks blocks of 3×3 convolutions of the given widths, halves the size between blocks, and
// averages the last.
func vgg(x *nn.Layer, blocks ...[]int) *nn.Layer {
	for i, widths := range blocks {
		if i > 0 {
			x = x.MaxPool(2)
		}
		for _, width := range widths {
			x = x.Conv(width, nn.Same(3)).Norm().ReLU()
		}
	}
	return x.Average()
}
