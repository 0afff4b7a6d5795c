package foreign_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/foreign"
)

const labelled = `{"id2label": {"0": "Sad", "2": "sad", "1": "happy"}}`

// fromFolder imports a network of any size from a folder with these two files, of which an empty one is left out.
func fromFolder(t *testing.T, config, preprocessor string, given foreign.Settings) (foreign.Settings, error) {
	dir, file := t.TempDir(), classifier(reading(floats("image", 0, 0, 0, 0)))
	kit.Write(t, dir+"/onnx/model.onnx", string(file))
	for name, text := range map[string]string{"/config.json": config, "/preprocessor_config.json": preprocessor} {
		if text != "" {
			kit.Write(t, dir+name, text)
		}
	}
	source, err := foreign.Locate(dir)
	if err != nil {
		return given, err
	}
	byFile, err := foreign.Locate(dir + "/onnx/model.onnx")
	require.NoError(t, err)
	require.Equal(t, source, byFile)
	_, settings, err := foreign.Import(file, given, source.Settings)
	return settings, err
}

func TestSettingsComeFromTheFolder(t *testing.T) {
	const halves = `"image_mean": [0.5, 0.5, 0.5], "image_std": 0.25`
	for preprocessor, want := range map[string]string{
		`{"size": 32, ` + halves + `}`: "--size 32 --colour rgb --framing fer2013 --margin 0 --range 1 --mean 0.5,0.5,0.5 --std 0.25",

		`{"size": {"height": 32, "width": 32}, "do_rescale": false, "image_mean": null}`:             "--range 255 --mean 0 --std 1",
		`{"size": 32, "do_normalize": false, ` + halves + `}`:                                        "--range 1 --mean 0 --std 1",
		`{"size": {"shortest_edge": 32}, "crop_pct": 0.875}`:                                         "--margin -0.0625",
		`{"size": 384, "crop_pct": 0.875, "image_processor_type": "ConvNextImageProcessor"}`:         "--margin 0 ",
		`{"size": 40, "crop_size": [32, 32], "do_flip_channel_order": true}`:                         "--size 32 --colour bgr --framing fer2013 --margin -0.1 ",
		`{"size": 40, "crop_size": 32, "do_center_crop": false}`:                                     "--size 40",
		`{"size": 32, "rescale_offset": true, "include_top": true, "image_mean": 0, "image_std": 2}`: "--mean 1 --std 4",
	} {
		settings, err := fromFolder(t, labelled, preprocessor, foreign.Settings{})
		require.NoError(t, err, preprocessor)
		require.Contains(t, settings.String(), want)
		require.Equal(t, []string{"Sad", "happy", "sad 2"}, settings.Labels)
	}
}

func TestFlagsComeBeforeTimmsConfig(t *testing.T) {
	const config = `{"label_names": ["a", "b", "c"], "pretrained_cfg": {"input_size": [3, 16, 16], "crop_pct": 0.9, "mean": [0.1], "std": [0.2]}}`
	settings, err := fromFolder(t, config, "", foreign.Settings{})
	require.NoError(t, err)
	require.Equal(t, "--size 16 --colour rgb --framing fer2013 --margin -0.05 --range 1 --mean 0.1 --std 0.2", settings.String())
	settings, err = fromFolder(t, config, "", foreign.Settings{Size: 24, Colour: "gray", Margin: new(0.0), Std: []float64{1}})
	require.NoError(t, err)
	require.Equal(t, "--size 24 --colour grey --framing fer2013 --margin 0 --range 1 --mean 0.1 --std 1", settings.String())
}

func TestFolderThatCannotBeReadIsNamed(t *testing.T) {
	_, err := fromFolder(t, `{"id2label": {"0": "a", "7": "b"}}`, "", foreign.Settings{})
	require.ErrorContains(t, err, "config.json: id2label has no label for 1")
	_, err = fromFolder(t, labelled, `{"size": "large"}`, foreign.Settings{})
	require.ErrorContains(t, err, "is not a size")
	_, err = foreign.Locate(t.TempDir())
	require.ErrorContains(t, err, "export the network as ONNX")
}

func FuzzFolder(f *testing.F) {
	f.Add(labelled, `{"size": [9], "image_std": [1, 2, 3], "do_normalize": false, "include_top": true}`)
	f.Add(labelled, `{"size": 9, "image_std": [], "image_mean": []}`)
	f.Fuzz(func(t *testing.T, config, preprocessor string) {
		if settings, err := fromFolder(t, config, preprocessor, foreign.Settings{}); err == nil {
			require.Contains(t, settings.String(), "--mean")
		}
	})
}
