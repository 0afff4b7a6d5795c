package backbone

import "mien/models/nn"

// module is one of Inception's, by its name.
type module string

func (m module) conv(x *nn.Layer, name string, channels int, w nn.Window) *nn.Layer {
	return normed(x, string(m)+name, ".conv", ".bn", channels, w).ReLU()
}

// chain is a branch of convolutions, whose names count from 1.
func (m module) chain(x *nn.Layer, name string, channels []int, windows ...nn.Window) *nn.Layer {
	for i, w := range windows {
		x = m.conv(x, name+"_"+string(rune('1'+i)), channels[i], w)
	}
	return x
}

func (m module) pooled(x *nn.Layer, channels int) *nn.Layer {
	return m.conv(x.Pool(nn.AveragePool, nn.Same(3)), "branch_pool", channels, point)
}

var (
	point, unpadded = nn.Same(1), nn.Window{Size: 3, Stride: 1}
	halving         = unpadded.Every(2)
)

// cross returns the windows of one row and of one column.
func cross(size int) (row, column nn.Window) {
	row, column = nn.Same(size), nn.Same(size)
	row.Flat, column.Upright = true, true
	return row, column
}

// inception is version 3, of Szegedy et al.
func inception() Backbone {
	return Backbone{
		epsilon: 1e-3,
		first:   func(x *nn.Layer) *nn.Layer { return x.Conv(32, halving).Named(Prefix + "Conv2d_1a_3x3.conv") },
		stem: func(x *nn.Layer) *nn.Layer {
			m := module("Conv2d_")
			x = m.conv(x.Norm().Named(Prefix+"Conv2d_1a_3x3.bn").ReLU(), "2a_3x3", 32, unpadded)
			x = m.conv(x, "2b_3x3", 64, nn.Same(3)).Pool(nn.MaxPool, halving)
			return m.conv(m.conv(x, "3b_1x1", 80, point), "4a_3x3", 192, unpadded).Pool(nn.MaxPool, halving)
		},
		blocks: []block{
			module("Mixed_5b.").square(32), module("Mixed_5c.").square(64), module("Mixed_5d.").square(64), module("Mixed_6a.").firstHalving,
			module("Mixed_6b.").factored(128), module("Mixed_6c.").factored(160), module("Mixed_6d.").factored(160), module("Mixed_6e.").factored(192),
			module("Mixed_7a.").secondHalving, module("Mixed_7b.").forked, module("Mixed_7c.").forked,
		},
	}
}

func (m module) square(pooled int) block {
	return func(x *nn.Layer) *nn.Layer {
		return nn.Concat(m.conv(x, "branch1x1", 64, point), m.chain(x, "branch5x5", []int{48, 64}, point, nn.Same(5)),
			m.chain(x, "branch3x3dbl", []int{64, 96, 96}, point, nn.Same(3), nn.Same(3)), m.pooled(x, pooled))
	}
}

func (m module) firstHalving(x *nn.Layer) *nn.Layer {
	return nn.Concat(m.conv(x, "branch3x3", 384, halving),
		m.chain(x, "branch3x3dbl", []int{64, 96, 96}, point, nn.Same(3), halving), x.Pool(nn.MaxPool, halving))
}

func (m module) factored(n int) block {
	row, column := cross(7)
	return func(x *nn.Layer) *nn.Layer {
		return nn.Concat(m.conv(x, "branch1x1", 192, point), m.chain(x, "branch7x7", []int{n, n, 192}, point, row, column),
			m.chain(x, "branch7x7dbl", []int{n, n, n, n, 192}, point, column, row, column, row), m.pooled(x, 192))
	}
}

func (m module) secondHalving(x *nn.Layer) *nn.Layer {
	row, column := cross(7)
	return nn.Concat(m.chain(x, "branch3x3", []int{192, 320}, point, halving),
		m.chain(x, "branch7x7x3", []int{192, 192, 192, 192}, point, row, column, halving), x.Pool(nn.MaxPool, halving))
}

func (m module) forked(x *nn.Layer) *nn.Layer {
	row, column := cross(3)
	single, double := m.chain(x, "branch3x3", []int{384}, point), m.chain(x, "branch3x3dbl", []int{448, 384}, point, nn.Same(3))
	return nn.Concat(m.conv(x, "branch1x1", 320, point),
		m.conv(single, "branch3x3_2a", 384, row), m.conv(single, "branch3x3_2b", 384, column),
		m.conv(double, "branch3x3dbl_3a", 384, row), m.conv(double, "branch3x3dbl_3b", 384, column), m.pooled(x, 192))
}
