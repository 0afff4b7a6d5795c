package expression

import "mien/models/nn"

// derl is deep locality-preserving de-expression residue learning. A generator has learnt to make a
// face neutral, so its middle layers hold the expression that it takes away. A local network reads
// those of each size, and a last layer their joined features.
func derl(b *builder) *nn.Layer {
	b.side(b.Card.Size, 32)
	width := b.widths()
	residues, generator := encodeDecode(b, b.in("light"), width)
	if generator.Freeze(); b.choice("generator", "trained", "trained", "random") == "trained" {
		b.Generator = generator
	}
	var features []*nn.Layer
	for i, x := range residues {
		for _, channels := range []int{16, 32, 64}[i:] {
			if x = strided(x, 3, width(channels), 2).Norm().ReLU(); channels == 32 {
				x = x.Conv(width(channels), nn.Same(3)).Norm().ReLU()
			}
		}
		features = append(features, x.Conv(width(64), nn.Same(3)).Norm().ReLU().Average())
		b.Heads = append(b.Heads, Head{features[i].Dense(b.classes), [...]float32{0.7, 0.5, 0.3, 0.2}[i]})
	}
	joined := nn.Concat(features...)
	b.Features, b.Locality = []*nn.Layer{joined}, float32(b.number("locality", 0.003, 0, 1))
	return joined.Dropout(0.2).Dense(b.classes)
}

// encodeDecode is the generator's U-Net. It returns the encoder's and the decoder's maps of each size,
// joined, with the largest first.
func encodeDecode(b *builder, x *nn.Layer, width func(int) int) (residues [4]*nn.Layer, part *nn.Graph) {
	if b.Card.Input%16 != 0 {
		b.fail("input must be a multiple of 16")
	}
	part = b.Part("generator", func() {
		for i := range residues {
			x = strided(x, 3, width(8<<i), min(i+1, 2)).Norm().ReLU()
			residues[i] = x
		}
		x = strided(x, 3, x.C, 2).Norm().ReLU()
		for i := len(residues) - 1; i >= 0; i-- {
			x = nn.Concat(x.Upsample(), residues[i]).Conv(residues[i].C, nn.Same(3)).Norm().ReLU()
			residues[i] = nn.Concat(residues[i], x)
		}
	})
	return residues, part
}

// GAN is the conditional adversarial pair that teaches derl's generator. Its graphs share their weights.
type GAN struct {
	// Generator has Neutral, the face that it makes, as its output. Its Verdict is a frozen Critic's.
	Generator        *nn.Graph
	Neutral, Verdict *nn.Layer
	// Critic takes a face and a neutral one, and gives for each patch the logits of made and of real.
	Critic *nn.Graph
}

// NewGAN returns the pair for a derl network. Its generator is to take that network's weights.
func NewGAN(card Card) GAN {
	b := newBuilder(card.Design)
	b.side(card.Input, 32)
	face, width := b.in("light"), b.widths()
	critic := func(x *nn.Layer) *nn.Layer {
		for _, channels := range []int{16, 32, 32} {
			x = strided(x, 3, width(channels), 2).Biased()
			x = x.ReLU().Scale(0.8).Add(x.Scale(0.2)) // a leaky ReLU
		}
		return x.Conv(2, nn.Same(3)).Biased()
	}
	residues, _ := encodeDecode(b, face, width)
	gan := GAN{Generator: b.Graph, Critic: &nn.Graph{}, Neutral: residues[0].Conv(1, nn.Same(3)).Biased().Add(face)}
	gan.Neutral.Output("neutral")
	pair := nn.Concat(face, gan.Neutral)
	b.Part("critic", func() { gan.Verdict = critic(pair) }).Freeze()
	given := gan.Critic.Input("pair", pair.Shape)
	gan.Critic.Part("critic", func() { critic(given).Output("verdict") })
	gan.Critic.Share(gan.Generator)
	return gan
}
