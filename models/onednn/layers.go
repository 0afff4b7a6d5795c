package onednn

// #include <oneapi/dnnl/dnnl.h>
import "C"

import "mien/models/nn"

func (e *Engine) images(batch int, s nn.Shape) layout {
	return e.layout(C.dnnl_nhwc, batch, s.C, s.H, s.W)
}

// Conv holds the kernels of a convolution. Each ignores its last buffer if the layer has no bias.
type Conv struct {
	Forward    *Kernel // x, y, weights, bias
	InputGrad  *Kernel // dy, weights, dx
	ParamsGrad *Kernel // x, dy, dweights, dbias
}

// Conv makes the kernels of the layer l. With bfloat16 set, they round what they multiply to that
// type. Their buffers and sums are float32 either way.
func (e *Engine) Conv(batch int, l *nn.Layer, bfloat16 bool) (c Conv) {
	e.do(func() {
		in, w := l.In[0], l.Window
		x, y := e.images(batch, in.Shape), e.images(batch, l.Shape)
		sizes, order := l.Params[0].Dims, C.dnnl_format_tag_t(C.dnnl_oihw)
		if l.Groups > 1 {
			sizes, order = append([]int{l.Groups, l.C / l.Groups}, sizes[1:]...), C.dnnl_goihw
		}
		weights := e.layout(order, sizes...)
		bestGrad := e.layout(C.dnnl_format_tag_any, sizes...)
		factor := C.dnnl_data_type_t(C.dnnl_f32)
		if bfloat16 {
			factor = C.dnnl_bf16
		}
		best := e.typed(factor, C.dnnl_format_tag_any, sizes...)
		xFactor := e.typed(factor, C.dnnl_nhwc, batch, in.C, in.H, in.W)
		yFactor := e.typed(factor, C.dnnl_nhwc, batch, l.C, l.H, l.W)
		var bias layout
		if len(l.Params) > 1 {
			bias = e.layout(C.dnnl_x, l.C)
		}
		stride, before, after := dims(w.Stride, w.Stride), dims(w.Before, w.Before), dims(w.After, w.After)
		const direct = C.dnnl_convolution_direct

		forward := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_convolution_forward_primitive_desc_create(d, e.engine, C.dnnl_forward_training, direct,
				xFactor, best, bias, y, stride, nil, before, after, nil)
		})
		inputGrad := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_convolution_backward_data_primitive_desc_create(d, e.engine, direct,
				x, best, yFactor, stride, nil, before, after, forward, nil)
		})
		paramsGrad := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_convolution_backward_weights_primitive_desc_create(d, e.engine, direct,
				xFactor, bestGrad, bias, yFactor, stride, nil, before, after, forward, nil)
		})
		used := 2 + len(l.Params)
		c.Forward = e.kernel(forward, []argument{
			reads(C.DNNL_ARG_SRC, x), writes(C.DNNL_ARG_DST, y),
			reads(C.DNNL_ARG_WEIGHTS, weights), reads(C.DNNL_ARG_BIAS, bias),
		}[:used]...)
		c.InputGrad = e.kernel(inputGrad,
			reads(C.DNNL_ARG_DIFF_DST, y), reads(C.DNNL_ARG_WEIGHTS, weights), writes(C.DNNL_ARG_DIFF_SRC, x))
		c.ParamsGrad = e.kernel(paramsGrad, []argument{
			reads(C.DNNL_ARG_SRC, x), reads(C.DNNL_ARG_DIFF_DST, y),
			writes(C.DNNL_ARG_DIFF_WEIGHTS, weights), writes(C.DNNL_ARG_DIFF_BIAS, bias),
		}[:used]...)
	})
	return c
}

// Pair holds the kernels of a layer's two passes, and the last buffer of both.
type Pair struct {
	Forward, Backward *Kernel
	Notes             []float32
}

// Norm makes the kernels of the batch normalisation l, with a ReLU after it if relu is set. In
// training, Forward writes the batch's mean and variance; otherwise it reads them.
//
//	Forward:  x, y, scale, shift, mean, variance, notes
//	Backward: x, dy, scale, mean, variance, dx, dscale, dshift, notes
func (e *Engine) Norm(batch int, l *nn.Layer, relu, training bool) (p Pair) {
	e.do(func() {
		x := e.images(batch, l.Shape)
		flags := C.uint(C.dnnl_use_scale | C.dnnl_use_shift)
		if !training {
			flags |= C.dnnl_use_global_stats
		}
		var notes []argument
		if relu {
			flags |= C.dnnl_fuse_norm_relu
			notes = append(notes, argument{id: C.DNNL_ARG_WORKSPACE})
		}
		forward := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_batch_normalization_forward_primitive_desc_create(d, e.engine, C.dnnl_forward_training,
				x, x, nn.Epsilon, flags, nil)
		})
		backward := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_batch_normalization_backward_primitive_desc_create(d, e.engine, C.dnnl_backward,
				x, x, x, nn.Epsilon, flags, forward, nil)
		})
		p.Forward = e.kernel(forward, append(plain(C.DNNL_ARG_SRC, C.DNNL_ARG_DST,
			C.DNNL_ARG_SCALE, C.DNNL_ARG_SHIFT, C.DNNL_ARG_MEAN, C.DNNL_ARG_VARIANCE), notes...)...)
		p.Backward = e.kernel(backward, append(plain(C.DNNL_ARG_SRC, C.DNNL_ARG_DIFF_DST,
			C.DNNL_ARG_SCALE, C.DNNL_ARG_MEAN, C.DNNL_ARG_VARIANCE,
			C.DNNL_ARG_DIFF_SRC, C.DNNL_ARG_DIFF_SCALE, C.DNNL_ARG_DIFF_SHIFT), notes...)...)
		p.Notes = p.Forward.notes()
	})
	return p
}

// Pool makes the kernels of the MaxPool or Average layer l.
//
//	Forward:  x, y, notes
//	Backward: dy, dx, notes
func (e *Engine) Pool(batch int, l *nn.Layer) (p Pair) {
	e.do(func() {
		in := l.In[0]
		x, y := e.images(batch, in.Shape), e.images(batch, l.Shape)
		kind, tile, stride, before, after := C.dnnl_alg_kind_t(C.dnnl_pooling_avg_exclude_padding), dims(in.H, in.W), dims(in.H, in.W), dims(), dims()
		var notes []argument
		if w := l.Window; l.Op == nn.MaxPool {
			kind, notes = C.dnnl_pooling_max, plain(C.DNNL_ARG_WORKSPACE)
			tile, stride, before, after = dims(w.Size, w.Size), dims(w.Stride, w.Stride), dims(w.Before, w.Before), dims(w.After, w.After)
		}
		forward := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_pooling_forward_primitive_desc_create(d, e.engine, C.dnnl_forward_training, kind,
				x, y, stride, tile, dims(), before, after, nil)
		})
		backward := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_pooling_backward_primitive_desc_create(d, e.engine, kind,
				x, y, stride, tile, dims(), before, after, forward, nil)
		})
		p.Forward = e.kernel(forward, append(plain(C.DNNL_ARG_SRC, C.DNNL_ARG_DST), notes...)...)
		p.Backward = e.kernel(backward, append(plain(C.DNNL_ARG_DIFF_DST, C.DNNL_ARG_DIFF_SRC), notes...)...)
		p.Notes = p.Forward.notes()
	})
	return p
}

// Upsample makes the kernels of the Upsample layer l, which take the buffers of Pool's, without notes.
func (e *Engine) Upsample(batch int, l *nn.Layer) (p Pair) {
	e.do(func() {
		x, y := e.images(batch, l.In[0].Shape), e.images(batch, l.Shape)
		forward := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_resampling_forward_primitive_desc_create(d, e.engine, C.dnnl_forward_training, C.dnnl_resampling_linear, nil, x, y, nil)
		})
		backward := e.describe(l.Name, func(d *description) C.dnnl_status_t {
			return C.dnnl_resampling_backward_primitive_desc_create(d, e.engine, C.dnnl_resampling_linear, nil, x, y, forward, nil)
		})
		p.Forward = e.kernel(forward, plain(C.DNNL_ARG_SRC, C.DNNL_ARG_DST)...)
		p.Backward = e.kernel(backward, plain(C.DNNL_ARG_DIFF_DST, C.DNNL_ARG_DIFF_SRC)...)
	})
	return p
}

// plain returns arguments that are used in the layout with which the kernel was described.
func plain(ids ...C.int) []argument {
	arguments := make([]argument, len(ids))
	for i, id := range ids {
		arguments[i].id = id
	}
	return arguments
}
