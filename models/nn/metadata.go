package nn

import (
	"encoding/binary"
	"errors"

	"github.com/advancedclimatesystems/gonnx/onnx"
	"google.golang.org/protobuf/proto"
)

// ErrNotONNX means that a file is cut off, or of another kind.
var ErrNotONNX = errors.New("not an ONNX file, or cut off")

// File is a parsed ONNX file.
type File struct{ model onnx.ModelProto }

// Parse reads an ONNX file, without loading its network. The result holds a copy of the weights.
func Parse(file []byte) (*File, error) {
	var f File
	err := proto.Unmarshal(file, &f.model)
	if err != nil || f.model.GetGraph() == nil {
		return nil, ErrNotONNX
	}
	return &f, nil
}

// Metadata returns the file's metadata.
func (f *File) Metadata() map[string]string {
	metadata := map[string]string{}
	for _, entry := range f.model.GetMetadataProps() {
		metadata[entry.GetKey()] = entry.GetValue()
	}
	return metadata
}

// SetMetadata adds an entry to the file's metadata.
func (f *File) SetMetadata(key, value string) {
	f.model.MetadataProps = append(f.model.MetadataProps, &onnx.StringStringEntryProto{Key: key, Value: value})
}

// Bytes returns the file as it now is. It panics if the metadata or a name is not UTF-8.
func (f *File) Bytes() []byte {
	file, err := proto.Marshal(&f.model)
	if err != nil {
		panic(err)
	}
	return file
}

// Restore gives each parameter the values of the one with its name and size in a file from ONNX. It
// returns those that have none there.
func (g *Graph) Restore(file []byte) (missing []*Param, err error) {
	f, err := Parse(file)
	if err != nil {
		return nil, err
	}
	stored := map[string][]byte{}
	for _, tensor := range f.model.GetGraph().GetInitializer() {
		stored[tensor.GetName()] = tensor.GetRawData()
	}
	for _, p := range g.Params() {
		raw := stored[p.Name]
		if len(raw) != 4*len(p.Data) {
			missing = append(missing, p)
			continue
		}
		if _, err := binary.Decode(raw, binary.LittleEndian, p.Data); err != nil {
			return nil, err
		}
	}
	return missing, nil
}
