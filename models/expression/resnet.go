package expression

import "mien/models/nn"

// resNets are the backbones that can be trained further.
var resNets = []string{"resnet18", "resnet50", "resnet101"}

// resNet is an ImageNet ResNet with a new last layer, as the comparison paper retrains it at input=224.
func resNet(b *builder) *nn.Layer {
	b.side(96, 32)
	network, depth := b.imageNet(b.choice("backbone", "resnet18", resNets...), 100)
	return network.Build(b.colour(), depth).Average().Dropout(0.2).Dense(b.classes)
}
