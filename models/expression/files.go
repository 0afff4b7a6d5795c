package expression

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"mien/models/inference"
)

// weights holds the models that we trained.
//
//go:embed weights/*.onnx
var weights embed.FS

// Read returns the built-in model with this name, or else the file at this path, with its card.
func Read(name string) ([]byte, Card, error) {
	file, err := weights.ReadFile("weights/" + name + ".onnx")
	if err != nil {
		file, err = ReadFile(name)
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

// ReadFile reads a model's file, of any kind.
func ReadFile(path string) ([]byte, error) {
	const limit = 1 << 30
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return nil, errors.New("a model is a plain file of 1 GB at most")
	}
	return os.ReadFile(path)
}

// Names lists the expression models that are part of the binary.
func Names() []string {
	return slices.DeleteFunc(Networks(), func(name string) bool { return !BuiltIn(name) })
}

// Load reads a model as Read does, and opens it.
func Load(name string, device inference.Device) (*Model, error) {
	file, _, err := Read(name)
	if err != nil {
		return nil, err
	}
	model, err := Open(file, device)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", name, err)
	}
	return model, nil
}

// BuiltIn reports whether a model with this name is part of the binary.
func BuiltIn(name string) bool {
	_, err := fs.Stat(weights, "weights/"+name+".onnx")
	return err == nil
}
