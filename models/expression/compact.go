package expression

import "mien/models/nn"

// Compact names the small residual network.
const Compact = "compact"

// compact is built for speed on a CPU: it halves the image at once, and then with strides and not pools.
func compact(b *builder) *nn.Layer {
	b.side(b.Card.Size, 16)
	width := b.widths()
	x := strided(b.in("image"), 5, width(32), 2).Norm().ReLU()
	for _, stage := range []struct{ channels, skips int }{{48, 2}, {96, 1}, {128, 1}} {
		x = strided(x, 3, width(stage.channels), 2).Norm().ReLU()
		for range stage.skips {
			x = x.Add(x.Conv(x.C, nn.Same(3)).Norm().ReLU())
		}
	}
	return x.Average().Dropout(0.1).Dense(b.classes)
}
