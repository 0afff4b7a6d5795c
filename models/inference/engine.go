package inference

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"unsafe"

	ort "github.com/yalue/onnxruntime_go"
)

// start loads the library, which the binary's rpath leads to.
var start = sync.OnceValue(func() error {
	// Official builds report to Microsoft unless this is set before they load.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return err
	}
	ort.SetSharedLibraryPath("libonnxruntime.so")
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("cannot start ONNX Runtime (make build installs it): %w", err)
	}
	return nil
})

// engine is one session of ONNX Runtime. It is safe for concurrent use.
type engine struct {
	session *ort.DynamicAdvancedSession

	mutex sync.Mutex
	// idle has the bindings of earlier runs, at most as many as there have been runs at once.
	idle []*binding
}

// source is what an engine is made from.
type source struct {
	file            []byte
	device          Device
	inputs, outputs []string
	foreign         bool
}

func newEngine(from source) (*engine, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // It fails only when called twice.
	err = errors.Join(
		options.SetIntraOpNumThreads(1),
		options.SetInterOpNumThreads(1),
		// A memory pattern would be a second copy of the working memory for each input size, and is no faster.
		options.SetMemPattern(false),
		options.SetLogSeverityLevel(ort.LoggingLevelFatal),
		from.device.configure(options),
	)
	if err == nil && from.device != CPU && !from.foreign {
		err = options.AddSessionConfigEntry("session.disable_cpu_ep_fallback", "1")
	}
	if err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(from.file, from.inputs, from.outputs, options)
	return &engine{session: session}, err
}

func (e *engine) run(inputs, outputs []Tensor) error {
	b := e.take(inputs)
	defer e.putBack(b)
	if err := errors.Join(b.inputs.bind(inputs), b.outputs.bind(outputs)); err != nil {
		return err
	}
	return e.session.Run(b.inputs.values, b.outputs.values)
}

// take returns an idle binding, and if it can the one that these inputs had last time.
func (e *engine) take(inputs []Tensor) *binding {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.idle) == 0 {
		return new(binding)
	}
	i := max(0, slices.IndexFunc(e.idle, func(b *binding) bool {
		return slices.EqualFunc(b.inputs.tensors, inputs, identical)
	}))
	b := e.idle[i]
	e.idle = slices.Delete(e.idle, i, i+1)
	return b
}

func (e *engine) putBack(b *binding) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.idle = append(e.idle, b)
}

func (e *engine) close() {
	for _, b := range e.idle {
		b.inputs.release()
		b.outputs.release()
	}
	_ = e.session.Destroy()
}

// binding is how the runtime sees the tensors of a run. A caller that keeps its tensors pays for it once.
type binding struct{ inputs, outputs views }

// views has the runtime's value for each of some tensors, over the same memory.
type views struct {
	tensors []Tensor
	values  []ort.Value
}

func (v *views) bind(tensors []Tensor) error {
	if slices.EqualFunc(v.tensors, tensors, identical) {
		return nil
	}
	v.release()
	for _, t := range tensors {
		value, err := t.Value()
		if err != nil {
			return err
		}
		v.tensors = append(v.tensors, t)
		v.values = append(v.values, value)
	}
	return nil
}

// Value returns the tensor as ONNX Runtime sees it, over the same memory. The caller destroys it.
func (t *Tensor) Value() (ort.Value, error) {
	shape := ort.NewShape(int64(t.Shape[0]), int64(t.Shape[1]), int64(t.Shape[2]), int64(t.Shape[3]))
	if t.Bytes != nil {
		return ort.NewTensor(shape, t.Bytes)
	}
	return ort.NewTensor(shape, t.Data)
}

func (v *views) release() {
	for _, value := range v.values {
		_ = value.Destroy()
	}
	v.tensors = v.tensors[:0]
	v.values = v.values[:0]
}

// identical reports whether two tensors have one shape and one memory.
func identical(a, b Tensor) bool {
	return a.Shape == b.Shape && sameMemory(a.Data, b.Data) && sameMemory(a.Bytes, b.Bytes)
}

func sameMemory[T any](a, b []T) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}
