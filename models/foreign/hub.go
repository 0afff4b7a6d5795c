package foreign

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mien/models/expression"
)

// Source is an ONNX file, with what the folder around it says, as a model's does on Hugging Face.
type Source struct {
	Path string
	Settings
	// Configs are the paths of the files that the settings come from.
	Configs []string
}

// Locate reads the settings beside an ONNX file, or those of a folder that holds one.
func Locate(path string) (Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Source{}, errors.Unwrap(err)
	}
	s, folder := Source{Path: path}, path
	if info.IsDir() {
		if s.Path, err = findNetwork(folder); err != nil {
			return s, err
		}
	} else if folder = filepath.Dir(path); filepath.Base(folder) == "onnx" && !exists(filepath.Join(folder, "config.json")) {
		folder = filepath.Dir(folder)
	}
	for _, config := range []struct {
		name string
		read func([]byte) (Settings, error)
	}{{"preprocessor_config.json", readPreprocessor}, {"config.json", readConfig}} {
		path := filepath.Join(folder, config.name)
		text, err := expression.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var settings Settings
		if err == nil {
			settings, err = config.read(text)
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", path, err)
		}
		s.Settings = s.or(settings)
		s.Configs = append(s.Configs, path)
	}
	return s, nil
}

func findNetwork(folder string) (string, error) {
	for _, name := range []string{"model.onnx", "onnx/model.onnx"} {
		if path := filepath.Join(folder, name); exists(path) {
			return path, nil
		}
	}
	return "", errors.New("the folder has neither model.onnx nor onnx/model.onnx: export the network as ONNX, or name its file")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readConfig reads a config.json from transformers or from timm.
func readConfig(text []byte) (Settings, error) {
	var config struct {
		ID2Label    map[int]string `json:"id2label"`
		ImageSize   side           `json:"image_size"`
		NumChannels int            `json:"num_channels"`
		// The rest are timm's.
		LabelNames []string `json:"label_names"`
		Pretrained struct {
			InputSize [3]int  `json:"input_size"`
			Mean      numbers `json:"mean"`
			Std       numbers `json:"std"`
			CropPct   float64 `json:"crop_pct"`
		} `json:"pretrained_cfg"`
	}
	if err := json.Unmarshal(text, &config); err != nil {
		return Settings{}, err
	}
	timm := config.Pretrained
	s := Settings{
		Labels:   config.LabelNames,
		Size:     cmp.Or(int(config.ImageSize), timm.InputSize[1]),
		Channels: cmp.Or(config.NumChannels, timm.InputSize[0]),
		Mean:     timm.Mean,
		Std:      timm.Std,
		Margin:   margin(timm.CropPct),
	}
	if len(config.ID2Label) > 0 {
		s.Labels = make([]string, len(config.ID2Label))
		for i := range s.Labels {
			if s.Labels[i] = config.ID2Label[i]; s.Labels[i] == "" {
				return s, fmt.Errorf("id2label has no label for %d", i)
			}
		}
	}
	numberRepeats(s.Labels)
	return s, nil
}

// numberRepeats puts its index after each label that repeats an earlier one, as ImageNet's second crane does.
func numberRepeats(labels []string) {
	seen := map[string]bool{}
	for i, label := range labels {
		if seen[usualLabel(label)] {
			labels[i] = fmt.Sprint(label, " ", i)
		}
		seen[usualLabel(label)] = true
	}
}

// preprocessor has the keys of transformers' image processors.
type preprocessor struct {
	Kind    string `json:"image_processor_type"`
	OldKind string `json:"feature_extractor_type"`

	Size       side    `json:"size"`
	CentreCrop *bool   `json:"do_center_crop"`
	CropSize   side    `json:"crop_size"`
	CropPct    float64 `json:"crop_pct"`
	BGR        bool    `json:"do_flip_channel_order"`

	Rescale   bool    `json:"do_rescale"`
	Factor    float64 `json:"rescale_factor"`
	Normalise bool    `json:"do_normalize"`
	Mean      numbers `json:"image_mean"`
	Std       numbers `json:"image_std"`
	// EfficientNet's may take 1 off after rescaling, and divide by the deviation twice.
	Offset bool `json:"rescale_offset"`
	Twice  bool `json:"include_top"`
}

// readPreprocessor reads a preprocessor_config.json.
func readPreprocessor(text []byte) (Settings, error) {
	p := preprocessor{Rescale: true, Factor: 1.0 / 255, Normalise: true}
	if err := json.Unmarshal(text, &p); err != nil {
		return Settings{}, err
	}
	var s Settings
	s.Size, s.Margin = p.framing()
	s.Range, s.Mean, s.Std = p.normalisation()
	if p.BGR {
		s.Colour = BGR
	}
	return s, nil
}

// framing returns the size of the network's input, and the margin that stands for a crop of the middle.
func (p preprocessor) framing() (size int, _ *float64) {
	// ConvNeXt's processor, which ResNet shares, crops nothing from this size on.
	const uncropped = 384
	switch {
	case p.CropPct > 0 && p.Size >= uncropped && strings.HasPrefix(cmp.Or(p.Kind, p.OldKind), "ConvNext"):
		return int(p.Size), nil
	case p.CropPct > 0:
		return int(cmp.Or(p.CropSize, p.Size)), margin(p.CropPct)
	case p.CropSize > 0 && (p.CentreCrop == nil || *p.CentreCrop):
		return int(p.CropSize), margin(float64(p.CropSize) / float64(cmp.Or(p.Size, p.CropSize)))
	}
	return int(p.Size), nil
}

func (p preprocessor) normalisation() (white float64, mean, std []float64) {
	white = 255
	if p.Rescale {
		white *= p.Factor
	}
	mean, std = slices.Clone(p.Mean), slices.Clone(p.Std)
	if !p.Normalise {
		mean, std = []float64{0}, slices.Repeat([]float64{1}, max(len(p.Std), 1))
	}
	if p.Rescale && p.Offset {
		for i := range mean {
			mean[i]++
		}
	}
	if p.Twice {
		for i, again := range p.Std {
			std[i] *= again
		}
	}
	return white, mean, std
}

// margin returns the one that keeps the middle of a picture, with this share of its side. 0 gives nil.
func margin(share float64) *float64 {
	if share == 0 {
		return nil
	}
	return new((share - 1) / 2)
}

// side is the side of a square: a number, a pair, or an object with height or shortest_edge.
type side int

func (s *side) UnmarshalJSON(text []byte) error {
	var object struct {
		Height   int `json:"height"`
		Shortest int `json:"shortest_edge"`
	}
	if json.Unmarshal(text, &object) == nil {
		*s = side(cmp.Or(object.Height, object.Shortest))
		return nil
	}
	var sides numbers
	if err := json.Unmarshal(text, &sides); err != nil || len(sides) == 0 {
		return fmt.Errorf("%.40q is not a size", text)
	}
	*s = side(sides[0])
	return nil
}

// numbers is a list of them, or a single one.
type numbers []float64

func (n *numbers) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*[]float64)(n)) == nil {
		return nil
	}
	*n = make(numbers, 1)
	return json.Unmarshal(text, &(*n)[0])
}
