package expression

import "mien/models/nn"

// Occlusion names the small network that tells whether a face's eyes or mouth are covered. It is
// trained and served like the others, but reads no expression.
const Occlusion = "occlusion"

// OcclusionLabels are its labels.
var OcclusionLabels = []string{"clear", "covered"}

func occlusion(b *builder) *nn.Layer {
	b.side(b.Card.Size, 16)
	x := b.in("image")
	for _, width := range []int{16, 32, 32} {
		x = strided(x, 3, width, 2).Norm().ReLU()
	}
	return x.Conv(32, nn.Same(3)).Norm().ReLU().Flat(32).Norm().ReLU().Dense(b.classes)
}
