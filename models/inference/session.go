// Package inference runs ONNX files on ONNX Runtime. It needs neither OpenCV nor FFmpeg.
package inference

import (
	"errors"
	"fmt"
	"os"
	"sync"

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

// Session is a loaded network. Any number of goroutines may run it. On the CPU each does its own
// arithmetic, so there is no pool of threads. On a GPU the runs that wait become one batch.
type Session struct {
	session  *ort.DynamicAdvancedSession
	gatherer *gatherer
}

// gpu is held to use the GPU, since the sessions on it share one context.
var gpu sync.Mutex

// Open loads an ONNX file, to be run with the named inputs and outputs.
func Open(file []byte, device Device, inputs, outputs []string) (*Session, error) {
	if err := start(); err != nil {
		return nil, err
	}
	s := new(Session)
	if device != CPU {
		gpu.Lock()
		defer gpu.Unlock()
		s.gatherer = newGatherer(func(inputs, outputs []Tensor) error {
			gpu.Lock()
			defer gpu.Unlock()
			return s.run(inputs, outputs)
		})
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // It fails only when called twice.
	// A memory pattern would be a second copy of the working memory for each input size, and is no faster.
	err = errors.Join(options.SetIntraOpNumThreads(1), options.SetInterOpNumThreads(1), options.SetMemPattern(false),
		options.SetLogSeverityLevel(ort.LoggingLevelFatal), device.configure(options))
	if err != nil {
		return nil, err
	}
	s.session, err = ort.NewDynamicAdvancedSessionWithONNXData(file, inputs, outputs, options)
	return s, err
}

// Close frees the network.
func (s *Session) Close() { _ = s.session.Destroy() }

// Tensor is float32 data laid out as batch, channel, row, column.
type Tensor struct {
	Shape [4]int
	Data  []float32
}

// Resize gives t a shape, and keeps its memory if that is large enough. Its values are then undefined.
func (t *Tensor) Resize(batch, channels, height, width int) {
	n := batch * channels * height * width
	if cap(t.Data) < n {
		t.Data = make([]float32, n)
	}
	t.Shape, t.Data = [4]int{batch, channels, height, width}, t.Data[:n]
}

// Sample returns the values of one member of the batch.
func (t *Tensor) Sample(i int) []float32 { return t.from(i)[:len(t.Data)/t.Shape[0]] }

func (t *Tensor) from(i int) []float32 { return t.Data[i*(len(t.Data)/t.Shape[0]):] }

// Run fills the outputs, which must have the shapes that the network gives for these inputs.
func (s *Session) Run(inputs, outputs []Tensor) error {
	if s.gatherer != nil {
		return s.gatherer.submit(inputs, outputs)
	}
	return s.run(inputs, outputs)
}

func (s *Session) run(inputs, outputs []Tensor) error {
	values := make([]ort.Value, 0, len(inputs)+len(outputs))
	defer func() {
		for _, v := range values {
			_ = v.Destroy()
		}
	}()
	for _, tensors := range [][]Tensor{inputs, outputs} {
		for _, t := range tensors {
			shape := ort.NewShape(int64(t.Shape[0]), int64(t.Shape[1]), int64(t.Shape[2]), int64(t.Shape[3]))
			v, err := ort.NewTensor(shape, t.Data)
			if err != nil {
				return err
			}
			values = append(values, v)
		}
	}
	return s.session.Run(values[:len(inputs)], values[len(inputs):])
}
