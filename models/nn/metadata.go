package nn

import (
	"encoding/binary"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// ErrNotONNX means that a file is cut off, or of another kind.
var ErrNotONNX = errors.New("not an ONNX file, or cut off")

// Metadata returns the metadata of an ONNX file, without loading its network.
func Metadata(file []byte) (map[string]string, error) {
	metadata := map[string]string{}
	model, err := fields(file)
	if err != nil {
		return nil, err
	}
	for _, entry := range model[14] {
		pair, err := fields(entry)
		if err != nil || len(pair[1]) != 1 || len(pair[2]) != 1 {
			return nil, ErrNotONNX
		}
		metadata[string(pair[1][0])] = string(pair[2][0])
	}
	return metadata, nil
}

// Restore gives each parameter the values of the one with its name and size in a file from ONNX. It
// returns those that have none there.
func (g *Graph) Restore(file []byte) (missing []*Param, err error) {
	stored := map[string][]byte{}
	_, graph, err := graphOf(file)
	for _, tensor := range graph[5] {
		if t, err := fields(tensor); err == nil && len(t[8]) == 1 && len(t[9]) == 1 {
			stored[string(t[8][0])] = t[9][0]
		}
	}
	for _, p := range g.Params() {
		if raw := stored[p.Name]; len(raw) != 4*len(p.Data) {
			missing = append(missing, p)
		} else if _, err := binary.Decode(raw, binary.LittleEndian, p.Data); err != nil {
			return nil, err
		}
	}
	return missing, err
}

// record has the strings and messages within a protocol buffer, by field number.
type record map[protowire.Number][][]byte

func graphOf(file []byte) (model, graph record, err error) {
	if model, err = fields(file); err != nil || len(model[7]) != 1 {
		return nil, nil, ErrNotONNX
	}
	graph, err = fields(model[7][0])
	return model, graph, err
}

// fields returns those of a message.
func fields(m []byte) (record, error) {
	found := record{}
	for len(m) > 0 {
		number, kind, n := protowire.ConsumeField(m)
		if n < 0 {
			return nil, ErrNotONNX
		}
		if kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(m[protowire.SizeTag(number):n])
			found[number] = append(found[number], value)
		}
		m = m[n:]
	}
	return found, nil
}
