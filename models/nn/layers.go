package nn

// Conv convolves, without a bias.
func (x *Layer) Conv(channels int, w Window) *Layer { return x.GroupConv(channels, 1, w) }

// GroupConv convolves each of several groups of channels by itself. Its weights are laid out as
// output channel, input channel of the group, row, column.
func (x *Layer) GroupConv(channels, groups int, w Window) *Layer {
	l := x.then(Conv, w.slide(x.Shape, channels))
	l.Window, l.Groups = w, groups
	down, across := w.Axes()
	l.param("weights", Weights, channels, x.C/groups, down.Size, across.Size)
	return l
}

// Biased gives the convolution x a bias, and returns it.
func (x *Layer) Biased() *Layer {
	x.param("bias", Offset, x.C)
	return x
}

// Dense connects every channel of a 1×1 layer to each of n outputs.
func (x *Layer) Dense(n int) *Layer { return x.Conv(n, Same(1)).Biased() }

// Flat connects every value of a square layer to each of n outputs, without a bias.
func (x *Layer) Flat(n int) *Layer { return x.Conv(n, Window{Size: x.H, Stride: 1}) }

// Norm is batch normalisation.
func (x *Layer) Norm() *Layer {
	l := x.then(Norm, x.Shape)
	l.param("scale", Gain, x.C)
	l.param("shift", Offset, x.C)
	l.param("mean", Mean, x.C)
	l.param("variance", Variance, x.C)
	return l
}

// ReLU sets negative values to 0.
func (x *Layer) ReLU() *Layer { return x.then(ReLU, x.Shape) }

// Sigmoid is the logistic function.
func (x *Layer) Sigmoid() *Layer { return x.then(Sigmoid, x.Shape) }

// MaxPool keeps the largest value of each size×size tile.
func (x *Layer) MaxPool(size int) *Layer { return x.Pool(MaxPool, Window{Size: size, Stride: size}) }

// Pool is a MaxPool or an AveragePool over any window. An average counts the padding as zeros.
func (x *Layer) Pool(op Op, w Window) *Layer {
	l := x.then(op, w.slide(x.Shape, x.C))
	l.Window = w
	return l
}

// Average takes the mean of each channel.
func (x *Layer) Average() *Layer { return x.then(Average, Shape{x.C, 1, 1}) }

// Add sums two layers. y has the shape of x, or one value for each channel.
func (x *Layer) Add(y *Layer) *Layer { return x.with(Add, y) }

// Mul multiplies two layers, shaped as for Add.
func (x *Layer) Mul(y *Layer) *Layer { return x.with(Mul, y) }

func (x *Layer) with(op Op, y *Layer) *Layer {
	l := x.then(op, x.Shape)
	l.In = append(l.In, y)
	return l
}

// Sub takes y from x.
func (x *Layer) Sub(y *Layer) *Layer { return x.Add(y.Scale(-1)) }

// Concat puts the channels of layers of one size after each other.
func Concat(layers ...*Layer) *Layer {
	l := layers[0].then(Join, layers[0].Shape)
	for _, next := range layers[1:] {
		l.In, l.C = append(l.In, next), l.C+next.C
	}
	return l
}

// Channels takes n channels, from the first.
func (x *Layer) Channels(first, n int) *Layer {
	l := x.then(Slice, Shape{n, x.H, x.W})
	l.First = first
	return l
}

// Scale multiplies by a constant.
func (x *Layer) Scale(factor float32) *Layer {
	l := x.then(Scale, x.Shape)
	l.Factor = factor
	return l
}

// Dropout drops a random share of the values, in training only.
func (x *Layer) Dropout(share float32) *Layer {
	l := x.then(Dropout, x.Shape)
	l.Factor = share
	return l
}

// Upsample doubles the height and the width, bilinearly.
func (x *Layer) Upsample() *Layer { return x.then(Upsample, Shape{x.C, 2 * x.H, 2 * x.W}) }

// Tiles cuts a layer into n×n tiles, and puts their channels after each other, row by row.
func (x *Layer) Tiles(n int) *Layer {
	l := x.then(Tiles, Shape{x.C * n * n, x.H / n, x.W / n})
	l.Groups = n
	return l
}

// Untile undoes Tiles.
func (x *Layer) Untile(n int) *Layer {
	l := x.then(Untile, Shape{x.C / n / n, x.H * n, x.W * n})
	l.Groups = n
	return l
}
