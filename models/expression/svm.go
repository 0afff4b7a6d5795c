package expression

import (
	"strings"

	"mien/models/backbone"
	"mien/models/descriptor"
	"mien/models/nn"
)

// IsSVM reports whether the named network is a support vector machine, which is not trained by
// following gradients.
func IsSVM(name string) bool { return strings.HasSuffix(name, "-svm") }

// svm is a one-against-one SVM on histograms, on an ImageNet network's features, or on both. Its last
// layers give a margin for each pair of classes, each class's hinge loss against each other, and
// calibrated logits.
func svm(histograms, imageNet string) func(*builder) *nn.Layer {
	return func(b *builder) *nn.Layer {
		if name := b.choice("backbone", imageNet, append(backbone.Names(), "none")...); name != "none" {
			b.side(96, 80)
			network, depth := b.imageNet(name, 50)
			b.Features = append(b.Features, gridded(network.Build(b.colour(), depth), int(b.number("grid", 6, 1, 16))))
		} else {
			b.side(b.Card.Size, 16)
		}
		if names := b.text("histograms", histograms); names != "none" {
			for name := range strings.SplitSeq(names, "+") {
				b.Features = append(b.Features, histogram(b, name))
			}
		} else if b.Features == nil {
			b.fail("an SVM needs a backbone or histograms")
			b.Features = append(b.Features, b.in("lbp"))
		}
		pairs := b.classes * (b.classes - 1) / 2
		return nn.Concat(b.Features...).Dense(pairs).Dense(2 * pairs).ReLU().Dense(b.classes)
	}
}

// gridded averages maps down to grid×grid at most, and returns them as one vector.
func gridded(x *nn.Layer, grid int) *nn.Layer {
	grid = min(grid, x.H)
	stride := x.H / grid
	return x.Pool(nn.AveragePool, nn.Window{Size: x.H - (grid-1)*stride, Stride: stride}).Tiles(grid)
}

// histogram adds a descriptor. No plane parts HOG's classes well, so each of its blocks goes through
// random rectified projections, which stand for the arc-cosine kernel of Cho and Saul.
func histogram(b *builder, name string) *nn.Layer {
	x := b.in(name)
	if x.H > 1 {
		b.fail("%s is a map, not a histogram", name)
	}
	if blocks := x.C / descriptor.HOGBlock; descriptor.Kind(name) == "hog" && blocks > 0 {
		if n := int(b.number("projections", 128, 0, 1024)); n > 0 {
			return x.GroupConv(blocks*n, blocks, nn.Same(1)).ReLU()
		}
	}
	return x
}
