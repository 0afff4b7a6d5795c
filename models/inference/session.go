// Package inference runs ONNX files on ONNX Runtime. It needs neither OpenCV nor FFmpeg.
package inference

import "errors"

// Session is a loaded network. Any number of goroutines may run it. On the CPU each does its own
// arithmetic, so there is no pool of threads. On a GPU the runs that wait become one batch.
type Session struct{ runner runner }

// runner is a network that can be run: one engine, or several that share the runs.
type runner interface {
	run(inputs, outputs []Tensor) error
	close()
}

// Open loads an ONNX file, to be run with the named inputs and outputs.
func Open(file []byte, device Device, inputs, outputs []string) (*Session, error) {
	if device == CUDA || device == WebGPU {
		var err error
		if file, err = plain(file); err != nil {
			return nil, err
		}
	}
	return open(source{file: file, device: device, inputs: inputs, outputs: outputs})
}

// OpenForeign is Open for a file that another program exported. Such files work out shapes as they
// run, which only the CPU does, so on a GPU the CPU takes any operator that the GPU lacks.
func OpenForeign(file []byte, device Device, inputs, outputs []string) (*Session, error) {
	return open(source{file: file, device: device, inputs: inputs, outputs: outputs, foreign: true})
}

func open(from source) (*Session, error) {
	if len(from.inputs) == 0 || len(from.outputs) == 0 {
		return nil, errors.New("a network needs an input and an output")
	}
	if err := start(); err != nil {
		return nil, err
	}
	load := func() (runner, error) { return newEngine(from) }
	name := from.outputs[0]
	var r runner
	var err error
	switch from.device {
	case CPU:
		r, err = load()
	case CUDA:
		r, err = newGatherer(name, func() (runner, error) { return newByShape(load) })
	case Instant:
		r, err = newGatherer(name, func() (runner, error) { return instant{}, nil })
	default:
		r, err = newGatherer(name, load)
	}
	if err != nil {
		return nil, err
	}
	return &Session{r}, nil
}

// Run fills the outputs, which must have the shapes that the network gives for these inputs.
func (s *Session) Run(inputs, outputs []Tensor) error { return s.runner.run(inputs, outputs) }

// Close frees the network, once all runs have returned.
func (s *Session) Close() { s.runner.close() }
