package expression

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// weights holds the models that we trained.
//
//go:embed weights/*.onnx
var weights embed.FS

// Read returns the built-in model with this name, or else the file at this path, with its card.
func Read(name string) ([]byte, Card, error) {
	file, err := weights.ReadFile("weights/" + name + ".onnx")
	if err != nil {
		file, err = os.ReadFile(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Card{}, fmt.Errorf("model %s: there is no such file, and the built-in models are: %s", name, strings.Join(Names(), ", "))
	}
	var card Card
	if err == nil {
		card, err = ReadCard(file)
	}
	if err != nil {
		return nil, Card{}, fmt.Errorf("model %s: %w", name, err)
	}
	return file, card, nil
}

// BuiltIn reports whether a model with this name is part of the binary.
func BuiltIn(name string) bool {
	_, err := fs.Stat(weights, "weights/"+name+".onnx")
	return err == nil
}
