// Package inference runs ONNX files on ONNX Runtime. It needs neither OpenCV nor FFmpeg.
package inference

// Session is a loaded network. Any number of goroutines may run it. On the CPU each does its own
// arithmetic, so there is no pool of threads. On a GPU the runs that wait become one batch.
type Session struct{ runner runner }

// runner is a network that can be run: an engine, or several engines behind one door.
type runner interface {
	run(inputs, outputs []Tensor) error
	close()
}

// Open loads an ONNX file, to be run with the named inputs and outputs.
func Open(file []byte, device Device, inputs, outputs []string) (*Session, error) {
	return open(source{file: file, device: device, inputs: inputs, outputs: outputs})
}

// OpenForeign is Open for a file that another program exported. Such files work out shapes as they
// run, which only the CPU does, so on a GPU the CPU takes any operator that the GPU lacks.
func OpenForeign(file []byte, device Device, inputs, outputs []string) (*Session, error) {
	return open(source{file: file, device: device, inputs: inputs, outputs: outputs, foreign: true})
}

func open(from source) (*Session, error) {
	if err := start(); err != nil {
		return nil, err
	}
	load := func() (runner, error) { return newEngine(from) }
	var r runner
	var err error
	switch from.device {
	case CPU:
		r, err = load()
	case CUDA:
		r, err = newGatherer(func() (runner, error) { return newByShape(load) })
	case Instant:
		r, err = newGatherer(func() (runner, error) { return instant{}, nil })
	default:
		r, err = newGatherer(load)
	}
	if err != nil {
		return nil, err
	}
	return &Session{r}, nil
}

// Run fills the outputs, which must have the shapes that the network gives for these inputs.
func (s *Session) Run(inputs, outputs []Tensor) error { return s.runner.run(inputs, outputs) }

// Batches counts what a GPU has run so far. The CPU gathers no batches, and counts none.
func (s *Session) Batches() Batches {
	if g, ok := s.runner.(*gatherer); ok {
		return g.counts()
	}
	return Batches{}
}

// Close frees the network, once all runs have returned.
func (s *Session) Close() { s.runner.close() }
