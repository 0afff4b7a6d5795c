package backbone

import (
	"fmt"

	"mien/models/nn"
)

// residual is the branch of a block that its shortcut is added to.
type residual func(x *nn.Layer, module string, width, stride int) *nn.Layer

func basic(x *nn.Layer, module string, width, stride int) *nn.Layer {
	x = normed(x, module, "conv1", "bn1", width, nn.Same(3).Every(stride)).ReLU()
	return normed(x, module, "conv2", "bn2", width, nn.Same(3))
}

func bottleneck(x *nn.Layer, module string, width, stride int) *nn.Layer {
	x = normed(x, module, "conv1", "bn1", width, nn.Same(1)).ReLU()
	x = normed(x, module, "conv2", "bn2", width, nn.Same(3).Every(stride)).ReLU()
	return normed(x, module, "conv3", "bn3", 4*width, nn.Same(1))
}

// resNet is the network of He et al., with so many blocks in each stage.
func resNet(branch residual, stages ...int) Backbone {
	b := Backbone{
		epsilon: 1e-5,
		first:   func(x *nn.Layer) *nn.Layer { return x.Conv(64, nn.Same(7).Every(2)).Named(Prefix + "conv1") },
		stem: func(x *nn.Layer) *nn.Layer {
			return x.Norm().Named(Prefix+"bn1").ReLU().Pool(nn.MaxPool, nn.Same(3).Every(2))
		},
	}
	for stage, count := range stages {
		for i := range count {
			module, stride := fmt.Sprintf("layer%d.%d.", stage+1, i), 1
			if stage > 0 && i == 0 {
				stride = 2
			}
			b.blocks = append(b.blocks, func(x *nn.Layer) *nn.Layer {
				y := branch(x, module, 64<<stage, stride)
				if y.C != x.C {
					x = normed(x, module, "downsample.0", "downsample.1", y.C, nn.Same(1).Every(stride))
				}
				return y.Add(x).ReLU()
			})
		}
	}
	return b
}
