package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/advancedclimatesystems/gonnx/onnx"
)

// served lists the ONNX operators that Export writes.
var served = []string{
	"Add", "AveragePool", "BatchNormalization", "Concat", "Conv", "GlobalAveragePool", "Identity", "MaxPool", "Mul",
	"Relu", "Reshape", "Resize", "Sigmoid", "Slice", "Transpose",
}

// Vet refuses a file that could loop for ever, or make the runtime read another file.
func (f *File) Vet() error {
	graph := f.model.GetGraph()
	hidden := len(f.model.GetFunctions()) > 0 || len(graph.GetSparseInitializer()) > 0
	if hidden || slices.ContainsFunc(graph.GetInitializer(), external) {
		return errors.New("it has functions, or weights that are not plainly within it")
	}
	for _, node := range graph.GetNode() {
		kind := node.GetOpType()
		if domain := node.GetDomain(); domain != "" && domain != "ai.onnx" {
			kind = domain + "." + kind
		}
		if !slices.Contains(served, kind) {
			return fmt.Errorf("it uses the operator %.40q, which no layer of Mien does", kind)
		}
		if slices.ContainsFunc(node.GetAttribute(), nested) {
			return fmt.Errorf("its operator %s holds a graph or a tensor, which no layer of Mien does", kind)
		}
	}
	return nil
}

func external(tensor *onnx.TensorProto) bool {
	return len(tensor.GetExternalData()) > 0 || tensor.GetDataLocation() != onnx.TensorProto_DEFAULT
}

func nested(a *onnx.AttributeProto) bool {
	return a.GetG() != nil || a.GetT() != nil || a.GetSparseTensor() != nil ||
		len(a.GetGraphs())+len(a.GetTensors())+len(a.GetSparseTensors()) > 0
}
