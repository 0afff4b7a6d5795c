package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	ort "github.com/yalue/onnxruntime_go"

	"mien/models/inference"
)

// distinct counts the random samples that a batch repeats. It is odd, so that a sample that a GPU
// takes from the wrong place shows.
const distinct = 7

// freeSize stands in for the sizes that a network leaves free. It is the detector's view of a 16:9 frame.
var freeSize = [4]int{distinct, 3, 256, 448}

// network is an ONNX file, with random inputs and the CPU's outputs for them.
type network struct {
	name, path              string
	file                    []byte
	inputNames, outputNames []string
	inputs, outputs         []inference.Tensor
}

func load(path string) (*network, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	inputs, outputs, err := inference.Ports(file)
	if err != nil {
		return nil, err
	}
	for _, port := range append(inputs, outputs...) {
		if len(port.Shape) != 4 || port.Shape[0] > 0 {
			return nil, errors.New("its tensors must have four dimensions, and a free batch size")
		}
	}
	n := &network{name: strings.TrimSuffix(filepath.Base(path), ".onnx"), path: path, file: file}
	random := rand.New(rand.NewPCG(1, 2))
	for _, port := range inputs {
		t := tensor(port.Shape, port.Bytes)
		for i := range t.Data {
			t.Data[i] = 2*random.Float32() - 1
		}
		for i := range t.Bytes {
			t.Bytes[i] = byte(random.Uint32())
		}
		n.inputNames = append(n.inputNames, port.Name)
		n.inputs = append(n.inputs, t)
	}
	for _, port := range outputs {
		n.outputNames = append(n.outputNames, port.Name)
	}
	return n, n.answer()
}

func tensor(shape []int64, bytes bool) (t inference.Tensor) {
	sizes := freeSize
	for i, size := range shape {
		if size > 0 {
			sizes[i] = int(size)
		}
	}
	resize := t.Resize
	if bytes {
		resize = t.ResizeBytes
	}
	resize(sizes[0], sizes[1], sizes[2], sizes[3])
	return t
}

// answer gets the outputs from the CPU. It calls the runtime directly, which also tells their shapes.
func (n *network) answer() error {
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(n.file, n.inputNames, n.outputNames, nil)
	if err != nil {
		return err
	}
	defer session.Destroy() //nolint:errcheck // It fails only when called twice.
	var inputs []ort.Value
	for _, t := range n.inputs {
		value, err := t.Value()
		if err != nil {
			return err
		}
		defer value.Destroy() //nolint:errcheck // It never fails.
		inputs = append(inputs, value)
	}
	outputs := make([]ort.Value, len(n.outputNames))
	if err := session.Run(inputs, outputs); err != nil {
		return err
	}
	for _, value := range outputs {
		defer value.Destroy() //nolint:errcheck // It never fails.
		floats, ok := value.(*ort.Tensor[float32])
		if !ok {
			return errors.New("its outputs must be float32")
		}
		t := tensor(floats.GetShape(), false)
		copy(t.Data, floats.GetData())
		n.outputs = append(n.outputs, t)
	}
	return nil
}

func (n *network) open(device inference.Device) (*inference.Session, error) {
	return inference.Open(n.file, device, n.inputNames, n.outputNames)
}

// fits reports whether Mien would gather so many samples into a batch.
func (n *network) fits(samples int) bool {
	return samples*n.inputs[0].SampleLen() <= inference.MostValues
}

// batch is some of a network's samples, with room for their outputs.
type batch struct{ inputs, outputs, want []inference.Tensor }

// batch returns so many samples, from the first. Its outputs are NaN until a run writes them.
func (n *network) batch(first, size int) batch {
	b := batch{repeat(n.inputs, first, size), repeat(n.outputs, first, size), repeat(n.outputs, first, size)}
	for _, t := range b.outputs {
		for i := range t.Data {
			t.Data[i] = float32(math.NaN())
		}
	}
	return b
}

func repeat(samples []inference.Tensor, first, size int) []inference.Tensor {
	tensors := make([]inference.Tensor, len(samples))
	for i, t := range samples {
		tensors[i].ResizeLike(t, size)
		for j := range size {
			sample := t.Samples((first+j)%distinct, 1)
			sample.CopyTo(tensors[i].Samples(j, 1))
		}
	}
	return tensors
}

// difference returns how far the outputs are from the CPU's, at worst, as a share of the largest value
// in that output, or of 1 if that is more. It is NaN if an output is.
func (b batch) difference() float64 {
	worst := 0.0
	for i, want := range b.want {
		furthest, largest := 0.0, 1.0
		for j, v := range want.Data {
			furthest = max(furthest, math.Abs(float64(b.outputs[i].Data[j]-v)))
			largest = max(largest, math.Abs(float64(v)))
		}
		worst = max(worst, furthest/largest)
	}
	return worst
}
