package inference

import ort "github.com/yalue/onnxruntime_go"

// Port is an input or an output of a network.
type Port struct {
	Name string
	// Shape has -1 for a size that is free.
	Shape []int64
	// Bytes is set if its values are bytes.
	Bytes bool
}

// Ports returns the inputs and the outputs of an ONNX file.
func Ports(file []byte) (inputs, outputs []Port, err error) {
	if err := start(); err != nil {
		return nil, nil, err
	}
	in, out, err := ort.GetInputOutputInfoWithONNXData(file)
	return ports(in), ports(out), err
}

func ports(infos []ort.InputOutputInfo) []Port {
	list := make([]Port, len(infos))
	for i, info := range infos {
		list[i] = Port{info.Name, info.Dimensions, info.DataType == ort.TensorElementDataTypeUint8}
	}
	return list
}
