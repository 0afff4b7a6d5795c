// Package onednn binds the oneDNN kernels that training needs. Images are float32 and channels
// last: batch, row, column, channel.
package onednn

/*
#cgo CFLAGS: -std=gnu23
#cgo LDFLAGS: -ldnnl -lgomp
#include <omp.h>
#include <stdlib.h>
#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>
*/
import "C"

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"
)

// Engine makes kernels and owns them. It is for one goroutine at a time. After a failure it does
// nothing more, and Err tells why.
type Engine struct {
	engine C.dnnl_engine_t
	stream C.dnnl_stream_t
	// calls go to one locked thread, because OpenMP keeps a team of threads for each caller.
	calls   chan func()
	done    chan struct{}
	release []func()
	err     error
}

// NewEngine starts an engine on the CPU. Its threads wait for each other by spinning, so they crawl
// unless each has a core to itself.
func NewEngine(threads int) *Engine {
	e := &Engine{calls: make(chan func()), done: make(chan struct{})}
	go func() {
		runtime.LockOSThread()
		for call := range e.calls {
			call()
			e.done <- struct{}{}
		}
	}()
	e.do(func() {
		C.omp_set_num_threads(C.int(threads))
		var engine C.dnnl_engine_t
		var stream C.dnnl_stream_t
		e.check("create the engine", C.dnnl_engine_create(&engine, C.dnnl_cpu, 0))
		e.check("create the stream", C.dnnl_stream_create(&stream, engine, C.dnnl_stream_default_flags))
		e.engine, e.stream = engine, stream
		e.own(func() { C.dnnl_stream_destroy(stream); C.dnnl_engine_destroy(engine) })
	})
	return e
}

// HasBFloat16 reports whether the CPU multiplies in bfloat16, which it then does twice as fast as in float32.
func HasBFloat16() bool {
	const wanted = C.dnnl_cpu_isa_avx512_core_bf16
	return C.dnnl_get_effective_cpu_isa()&wanted == wanted
}

// Err returns the first failure.
func (e *Engine) Err() error { return e.err }

// Close frees the engine and all of its kernels.
func (e *Engine) Close() {
	for _, release := range slices.Backward(e.release) {
		release()
	}
	close(e.calls)
}

func (e *Engine) do(call func()) {
	if e.err == nil {
		e.calls <- call
		<-e.done
	}
}

func (e *Engine) own(release func()) { e.release = append(e.release, release) }

func (e *Engine) check(action string, status C.dnnl_status_t) bool {
	if status != C.dnnl_success && e.err == nil {
		e.err = fmt.Errorf("oneDNN could not %s: %s", action, C.GoString(C.dnnl_status2str(status)))
	}
	return e.err == nil
}

type (
	layout      = C.const_dnnl_memory_desc_t
	description = C.dnnl_primitive_desc_t
)

func dims(values ...int) *C.dnnl_dim_t {
	var d C.dnnl_dims_t
	for i, v := range values {
		d[i] = C.dnnl_dim_t(v)
	}
	return &d[0]
}

func (e *Engine) layout(order C.dnnl_format_tag_t, sizes ...int) layout {
	return e.typed(C.dnnl_f32, order, sizes...)
}

func (e *Engine) typed(kind C.dnnl_data_type_t, order C.dnnl_format_tag_t, sizes ...int) layout {
	var l C.dnnl_memory_desc_t
	e.check("describe a tensor", C.dnnl_memory_desc_create_with_tag(&l, C.int(len(sizes)), dims(sizes...), kind, order))
	e.own(func() { C.dnnl_memory_desc_destroy(l) })
	return layout(l)
}

func (e *Engine) describe(what string, create func(*description) C.dnnl_status_t) description {
	var d description
	if e.err == nil && e.check("set up "+what, create(&d)) {
		e.own(func() { C.dnnl_primitive_desc_destroy(d) })
	}
	return d
}

// argument is a buffer that a kernel reads or writes. A nil layout is the one that oneDNN chose.
type argument struct {
	id     C.int
	layout layout
	output bool
}

func reads(id C.int, l layout) argument  { return argument{id, l, false} }
func writes(id C.int, l layout) argument { return argument{id, l, true} }

// Kernel is one computation on buffers of fixed sizes.
type Kernel struct {
	engine  *Engine
	buffers []C.dnnl_memory_t
	sizes   []int // in float32 values
	steps   []step
}

type step struct {
	primitive C.dnnl_primitive_t
	arguments []C.dnnl_exec_arg_t
}

// kernel builds a computation, with a copy before or after it for each argument that oneDNN wants
// in a layout of its own.
func (e *Engine) kernel(d description, arguments ...argument) *Kernel {
	k := &Kernel{engine: e}
	if e.err != nil {
		return k
	}
	var bound []C.dnnl_exec_arg_t
	var after []step
	for _, a := range arguments {
		wanted := C.dnnl_primitive_desc_query_md(d, C.dnnl_query_exec_arg_md, a.id)
		if a.layout == nil {
			a.layout = wanted
		}
		memory := e.memory(a.layout)
		k.buffers = append(k.buffers, memory)
		k.sizes = append(k.sizes, (int(C.dnnl_memory_desc_get_size(a.layout))+3)/4)
		if C.dnnl_memory_desc_equal(a.layout, wanted) == 0 {
			inner := e.allocate(wanted)
			if a.output {
				after = append(after, e.reorder(wanted, a.layout, inner, memory))
			} else {
				k.steps = append(k.steps, e.reorder(a.layout, wanted, memory, inner))
			}
			memory = inner
		}
		bound = append(bound, C.dnnl_exec_arg_t{arg: a.id, memory: memory})
	}
	k.steps = slices.Concat(k.steps, []step{e.step(d, bound...)}, after)
	return k
}

// memory returns a handle that has no buffer yet.
func (e *Engine) memory(l layout) C.dnnl_memory_t {
	var m C.dnnl_memory_t
	e.check("wrap a tensor", C.dnnl_memory_create(&m, l, e.engine, nil))
	e.own(func() { C.dnnl_memory_destroy(m) })
	return m
}

func (e *Engine) allocate(l layout) C.dnnl_memory_t {
	const cacheLine = 64
	buffer := C.aligned_alloc(cacheLine, (C.dnnl_memory_desc_get_size(l)/cacheLine+1)*cacheLine)
	e.own(func() { C.free(buffer) })
	m := e.memory(l)
	e.check("allocate a tensor", C.dnnl_memory_set_data_handle(m, buffer))
	return m
}

func (e *Engine) reorder(from, to layout, src, dst C.dnnl_memory_t) step {
	d := e.describe("a change of layout", func(d *description) C.dnnl_status_t {
		return C.dnnl_reorder_primitive_desc_create(d, from, e.engine, to, e.engine, nil)
	})
	return e.step(d, C.dnnl_exec_arg_t{arg: C.DNNL_ARG_FROM, memory: src}, C.dnnl_exec_arg_t{arg: C.DNNL_ARG_TO, memory: dst})
}

func (e *Engine) step(d description, arguments ...C.dnnl_exec_arg_t) step {
	var p C.dnnl_primitive_t
	e.check("compile a kernel", C.dnnl_primitive_create(&p, d))
	e.own(func() { C.dnnl_primitive_destroy(p) })
	return step{p, arguments}
}

// Run computes on the buffers, which come in the order that the kernel's maker documents.
func (k *Kernel) Run(buffers ...[]float32) error {
	e := k.engine
	e.do(func() {
		var pinner runtime.Pinner
		defer pinner.Unpin()
		for i, memory := range k.buffers {
			data := &buffers[i][:k.sizes[i]][0]
			pinner.Pin(data)
			e.check("bind a buffer", C.dnnl_memory_set_data_handle(memory, unsafe.Pointer(data)))
		}
		for _, s := range k.steps {
			e.check("run a kernel", C.dnnl_primitive_execute(s.primitive, e.stream, C.int(len(s.arguments)), &s.arguments[0]))
		}
		e.check("finish a kernel", C.dnnl_stream_wait(e.stream))
	})
	return e.err
}

// notes returns a buffer for the kernel's last argument, in which a forward pass leaves what its
// backward pass needs.
func (k *Kernel) notes() []float32 {
	if len(k.sizes) == 0 {
		return nil
	}
	return make([]float32, k.sizes[len(k.sizes)-1])
}
