package nn

import (
	"errors"
	"fmt"
	"slices"
)

// served lists the ONNX operators that Export writes.
var served = []string{
	"Add", "AveragePool", "BatchNormalization", "Concat", "Conv", "GlobalAveragePool", "Identity", "MaxPool", "Mul",
	"Relu", "Reshape", "Resize", "Sigmoid", "Slice", "Transpose",
}

// Vet refuses an ONNX file that could loop for ever, or make the runtime read another file.
func Vet(file []byte) error {
	const functions, sparseWeights, externalData, operator = 25, 15, 13, 4
	model, graph, err := graphOf(file)
	if err != nil {
		return err
	}
	outside := len(model[functions])+len(graph[sparseWeights]) > 0
	for _, tensor := range graph[5] {
		t, err := fields(tensor)
		outside = outside || err != nil || t[externalData] != nil
	}
	if outside {
		return errors.New("it has functions, or weights that are not plainly within it")
	}
	for _, n := range graph[1] {
		node, err := fields(n)
		if err != nil || len(node[operator]) != 1 {
			return ErrNotONNX
		} else if kind := string(node[operator][0]); !slices.Contains(served, kind) {
			return fmt.Errorf("it uses the operator %.40q, which no layer of Mien does", kind)
		}
	}
	return nil
}
