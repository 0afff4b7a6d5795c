// Package backbone builds ImageNet networks from the layers of package nn, and loads timm's weights
// for them. Layers are named as timm names them, after Prefix.
package backbone

import (
	"maps"
	"slices"

	"mien/models/nn"
)

// Prefix starts the name of each of a backbone's parameters.
const Prefix = "backbone."

// block is a step of a network at whose end it can be cut.
type block func(*nn.Layer) *nn.Layer

// Backbone is an ImageNet network without its classifier.
type Backbone struct {
	name string
	// repository is on huggingface.co. The file there has the SHA-256 sum, where one is known.
	repository, sum string
	// epsilon is that of its batch normalisations.
	epsilon float32
	// first is the first convolution, and stem what follows it up to the blocks.
	first, stem block
	blocks      []block
}

var backbones = map[string]func() Backbone{
	"resnet18": func() Backbone {
		return resNet(basic, 2, 2, 2, 2).from("timm/resnet18.a1_in1k", "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612")
	},
	"resnet50": func() Backbone {
		return resNet(bottleneck, 3, 4, 6, 3).from("timm/resnet50.a1_in1k", "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb")
	},
	"resnet101": func() Backbone { return resNet(bottleneck, 3, 4, 23, 3).from("timm/resnet101.a1_in1k", "") },
	"efficientnet_b0": func() Backbone {
		return efficientNet().from("timm/efficientnet_b0.ra_in1k", "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd")
	},
	"inception_v3": func() Backbone {
		return inception().from("timm/inception_v3.tv_in1k", "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb")
	},
}

func (b Backbone) from(repository, sum string) Backbone {
	b.repository, b.sum = repository, sum
	return b
}

// Names lists the backbones.
func Names() []string { return slices.Sorted(maps.Keys(backbones)) }

// Named returns the backbone with one of the Names.
func Named(name string) Backbone {
	b := backbones[name]()
	b.name = name
	return b
}

// Build adds the network to an image of three channels, up to the block's end that is nearest to a
// percentage of its depth.
func (b Backbone) Build(image *nn.Layer, depth int) *nn.Layer {
	return b.Continue(b.first(image), depth)
}

// Continue is Build for maps that stand in for those of the first convolution.
func (b Backbone) Continue(x *nn.Layer, depth int) *nn.Layer {
	x = b.stem(x)
	for _, next := range b.blocks[:(len(b.blocks)*depth+50)/100] {
		x = next(x)
	}
	return x
}

// normed is a convolution and its batch normalisation, named within a module.
func normed(x *nn.Layer, module, conv, norm string, channels int, w nn.Window) *nn.Layer {
	return x.Conv(channels, w).Named(Prefix + module + conv).Norm().Named(Prefix + module + norm)
}
