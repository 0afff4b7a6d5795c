package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/advancedclimatesystems/gonnx/onnx"
)

// unsteady lists the standard operators that can run for ever, or give another answer each time.
var unsteady = []string{
	"Loop", "Scan", "SequenceMap",
	"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike",
}

var errOutside = errors.New("it keeps weights in another file: export it as one file, in PyTorch with external_data=False")

// Vet refuses a file that could loop for ever, or make the runtime read another file, and one that has
// operators beyond ONNX's standard ones.
func (f *File) Vet() error {
	if len(f.model.GetFunctions()) > 0 {
		return errors.New("it defines custom operators as functions: inline them, as onnx.inliner does")
	}
	return vetGraph(f.model.GetGraph())
}

func vetGraph(graph *onnx.GraphProto) error {
	if slices.ContainsFunc(graph.GetInitializer(), external) || slices.ContainsFunc(graph.GetSparseInitializer(), sparseExternal) {
		return errOutside
	}
	for _, node := range graph.GetNode() {
		kind := node.GetOpType()
		if domain := node.GetDomain(); domain != "" && domain != "ai.onnx" {
			return fmt.Errorf("it uses the custom operator %.60q: export it with ONNX's standard operators alone", domain+"."+kind)
		}
		if slices.Contains(unsteady, kind) {
			return fmt.Errorf("it uses the operator %q, and a model may neither loop nor draw random numbers", kind)
		}
		for _, attribute := range node.GetAttribute() {
			if err := vetAttribute(attribute); err != nil {
				return err
			}
		}
	}
	return nil
}

func vetAttribute(a *onnx.AttributeProto) error {
	tensors := append([]*onnx.TensorProto{a.GetT()}, a.GetTensors()...)
	sparse := append([]*onnx.SparseTensorProto{a.GetSparseTensor()}, a.GetSparseTensors()...)
	if slices.ContainsFunc(tensors, external) || slices.ContainsFunc(sparse, sparseExternal) {
		return errOutside
	}
	for _, graph := range append([]*onnx.GraphProto{a.GetG()}, a.GetGraphs()...) {
		if err := vetGraph(graph); err != nil {
			return err
		}
	}
	return nil
}

func external(tensor *onnx.TensorProto) bool {
	return len(tensor.GetExternalData()) > 0 || tensor.GetDataLocation() != onnx.TensorProto_DEFAULT
}

func sparseExternal(tensor *onnx.SparseTensorProto) bool {
	return external(tensor.GetValues()) || external(tensor.GetIndices())
}
