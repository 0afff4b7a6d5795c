package backbone

import (
	"fmt"

	"mien/models/nn"
)

func silu(x *nn.Layer) *nn.Layer { return x.Mul(x.Sigmoid()) }

// efficientNet is B0 of Tan and Le.
func efficientNet() Backbone {
	b := Backbone{
		epsilon: 1e-5,
		first:   func(x *nn.Layer) *nn.Layer { return x.Conv(32, nn.Same(3).Every(2)).Named(Prefix + "conv_stem") },
		stem:    func(x *nn.Layer) *nn.Layer { return silu(x.Norm().Named(Prefix + "bn1")) },
	}
	for i, stage := range []struct{ count, size, stride, channels int }{
		{1, 3, 1, 16}, {2, 3, 2, 24}, {2, 5, 2, 40}, {3, 3, 2, 80}, {3, 5, 1, 112}, {4, 5, 2, 192}, {1, 3, 1, 320},
	} {
		for j := range stage.count {
			module, w := fmt.Sprintf("blocks.%d.%d.", i, j), nn.Same(stage.size)
			if j == 0 {
				w.Stride = stage.stride
			}
			b.blocks = append(b.blocks, func(x *nn.Layer) *nn.Layer { return mobile(x, module, i > 0, stage.channels, w) })
		}
	}
	last := b.blocks[len(b.blocks)-1]
	b.blocks[len(b.blocks)-1] = func(x *nn.Layer) *nn.Layer { return silu(normed(last(x), "", "conv_head", "bn2", 1280, nn.Same(1))) }
	return b
}

// mobile is an inverted bottleneck with squeeze and excitation.
func mobile(x *nn.Layer, module string, expand bool, channels int, w nn.Window) *nn.Layer {
	y, norm, project, projectNorm := x, "bn1", "conv_pw", "bn2"
	if expand {
		y, norm, project, projectNorm = silu(normed(x, module, "conv_pw", "bn1", 6*x.C, nn.Same(1))), "bn2", "conv_pwl", "bn3"
	}
	name := Prefix + module
	y = silu(y.GroupConv(y.C, y.C, w).Named(name + "conv_dw").Norm().Named(name + norm))
	gate := silu(y.Average().Dense(x.C / 4).Named(name + "se.conv_reduce")).Dense(y.C).Named(name + "se.conv_expand")
	if y = normed(y.Mul(gate.Sigmoid()), module, project, projectNorm, channels, nn.Same(1)); y.C == x.C {
		return y.Add(x)
	}
	return y
}
