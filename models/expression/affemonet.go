package expression

import "mien/models/nn"

// affEmoNet is the network of RARITYNet: three streams over the image and its four RARITY maps. It
// has batch normalisation after each stream's sums, which the paper does not mention.
// The paper's input is 120 pixels.
func affEmoNet(b *builder) *nn.Layer {
	b.side(b.Card.Size, 16)
	image, maps := b.in("image"), b.in("rarity")
	var rarity [4]*nn.Layer
	for i := range rarity {
		rarity[i] = maps.Channels(i, 1)
	}
	features := mssec(hbef(image, rarity)).Flat(128).Add(ruccf(rarity).Conv(128, nn.Same(1)))
	return features.Norm().ReLU().Dropout(0.3).Conv(128, nn.Same(1)).Norm().ReLU().Dense(b.classes)
}

// hbef is high-boost edge filtering (equations 11 to 16): what the RARITY maps leave of the image's
// responses at two scales is taken from refined responses.
func hbef(image *nn.Layer, rarity [4]*nn.Layer) *nn.Layer {
	fine, coarse := strided(image, 3, 4, 2).Norm().ReLU(), strided(image, 7, 4, 2).Norm().ReLU()
	var responses []*nn.Layer
	for _, m := range rarity {
		responses = append(responses, strided(m, 3, 4, 2))
	}
	r := nn.Concat(responses...).Norm().ReLU()
	trivial := nn.Concat(fine, fine, fine, fine, coarse, coarse, coarse, coarse).Sub(nn.Concat(r, r))
	return nn.Concat(fine.Conv(32, nn.Same(3)).Sub(trivial), coarse.Conv(32, nn.Same(7)).Sub(trivial)).Norm().ReLU()
}

// mssec is the multi-scale edge cumulative stream (equations 17 to 19).
func mssec(h *nn.Layer) *nn.Layer {
	scales := func(x *nn.Layer, channels int) *nn.Layer {
		sum := strided(x, 1, channels, 2)
		for _, size := range []int{3, 5, 7} {
			sum = sum.Add(strided(x, size, channels, 2))
		}
		return sum
	}
	a1 := scales(h, 32).Norm().ReLU()
	a2 := scales(a1, 64).Norm().ReLU()
	return scales(a2, 96).Add(strided(a1, 1, 96, 4)).Norm().ReLU()
}

// ruccf is the complementary context of the RARITY maps (equations 20 to 22): the mean, the maximum
// and the sum of their responses, each averaged over the face.
func ruccf(rarity [4]*nn.Layer) *nn.Layer {
	sum := strided(rarity[0], 3, 16, 2).Norm().ReLU()
	top := sum
	for _, m := range rarity[1:] {
		q := strided(m, 3, 16, 2).Norm().ReLU()
		sum, top = sum.Add(q), top.Add(q.Sub(top).ReLU())
	}
	total := sum.Average()
	return nn.Concat(total.Scale(0.25), top.Average(), total)
}
