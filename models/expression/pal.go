package expression

import "mien/models/nn"

// pal is the network of "Patch Attention Layer of Embedding Handcrafted Features in CNN": attention over
// patches of the Gabor surface feature takes the place of an ImageNet ResNet's first convolution. The
// paper has input=224, backbone=resnet50 and depth=100.
func pal(b *builder) *nn.Layer {
	const grid = 7
	if b.side(56, 4*grid); b.Card.Input%(2*grid) != 0 {
		b.fail("input must be a multiple of %d, for %d×%d patches at half its size", 2*grid, grid, grid)
	}
	x := b.in("gabor")
	if attention := b.choice("attention", "sum", "sum", "product", "none"); attention != "none" {
		patches := x.Tiles(grid)
		weights := pooledPReLU(patches.GroupConv(patches.C, grid*grid, nn.Same(3)).Norm()) // equation 5
		if attention == "sum" {                                                            // equation 6
			x = patches.Add(weights).Untile(grid)
		} else {
			x = patches.Mul(weights).Untile(grid)
		}
	}
	resNet, depth := b.imageNet(b.choice("backbone", "resnet18", resNets...), 50)
	b.Flood = float32(b.number("flood", 0.03, 0, 2))
	return resNet.Continue(x.Conv(64, nn.Same(1)), depth).Average().Dense(b.classes)
}

// pooledPReLU is the mean of each channel after a parametric ReLU. The slope of the negative part can
// be applied after the mean, to far fewer values.
func pooledPReLU(x *nn.Layer) *nn.Layer {
	positive := x.ReLU().Average()
	return positive.Add(x.Average().Sub(positive).GroupConv(x.C, x.C, nn.Same(1)))
}
