package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/expression"
	"mien/models/nn"
)

// colourMeter imports a network whose scores for anger, happiness and sadness are ten times the mean red,
// green and blue. Its valence is the mean green, and its arousal the mean red.
func colourMeter(t *testing.T, flags ...string) string {
	g := &nn.Graph{}
	means := g.Input("pixel_values", nn.Shape{C: 3, H: 33, W: 33}).Average()
	means.Scale(10).Output("logits")
	means.Channels(1, 1).Output("valence")
	means.Channels(0, 1).Output("arousal")
	dir := t.TempDir()
	kit.Write(t, dir+"/model.onnx", string(g.ONNX()))
	kit.Write(t, dir+"/config.json", `{"id2label": {"0": "Angry", "1": "Happy", "2": "Sad"}}`)
	said := mien(t, 0, append([]string{"import", dir, "-o", dir + "/meter.onnx"}, flags...)...)
	require.Contains(t, said.stdout.String(), "it tells anger, happiness, sadness, valence, arousal")
	require.Contains(t, said.stderr.String(), "nothing gave --mean")
	return dir + "/meter.onnx"
}

// tints are FFmpeg's filters that leave a picture only the colour that a colourMeter reads as each label.
var tints = map[string]string{
	"angry": "format=rgb24,lutrgb=g=val/2:b=val/2",
	"happy": "format=rgb24,lutrgb=r=val/3:b=val/2",
}

func TestImportedModelSeesColourInOneProcessAndInACluster(t *testing.T) {
	t.Parallel()
	model, clip := colourMeter(t), excerpt(t, "green.mp4", "0.5", "-vf", tints["happy"], "-pix_fmt", "yuv420p")
	alone := analyse(t, clip, "--model", model)
	rows := kit.Rows(t, alone, "faces")
	require.Len(t, rows, 12)
	for _, row := range rows {
		require.Equal(t, "happiness", row["emotion"])
		require.Greater(t, row.Num("quality"), 0.4)
		require.InDelta(t, math.Log(row.Num("p_happiness")/row.Num("p_anger"))/10, row.Num("valence")-row.Num("arousal"), 1e-4)
	}
	require.Nil(t, kit.Rows(t, undisturbed(t), "faces")[0]["arousal"])

	nats := newBroker(t, freeAddress(t), "")
	p := newPipeline(t, "nats: nats://%s\nsources: [{url: %q}]\nstages: {infer: {model: %q}}", nats.address, clip, model)
	sameRows(t, alone, p.start(ingest, "landmarks,describe", "infer,temporal,sinks").finish())
}

func TestImportedModelIsScoredOnItsOwnCropsAndTeaches(t *testing.T) {
	t.Parallel()
	dir, portrait := t.TempDir(), kit.Sample(t, kit.Portrait)
	for label, tint := range tints {
		photo := kit.Read(t, kit.FFmpeg(t, "a.jpg", "-i", portrait, "-vf", "scale=256:-2,"+tint))
		for n := range 3 {
			kit.Write(t, fmt.Sprintf("%s/%s/%d.jpg", dir, label, n), photo)
		}
	}
	model, out := colourMeter(t, "--framing", "arcface"), t.TempDir()
	require.Contains(t, mien(t, 0, "eval", dir, "--split", "all", "--model", model).stdout.String(), "accuracy 100.00%, N = 6")
	require.Regexp(t, "colour at 33 px +not measured", mien(t, 0, "models", model).stdout.String())
	mien(t, 0, "compare", dir, model, "lbp-svm", "--sweep", "0", "--split", "all", "-o", out+"/page.html")
	require.Contains(t, kit.Read(t, out+"/page.html"), `"Accuracy":1,`)
	mien(t, 0, "bench", "models", model, "--batches", "2", "--runs", "1")

	train := []string{"train", dir, "-o", out + "/student.onnx", "--epochs", "1", "--threads", "1"}
	require.Contains(t, mien(t, 2, append(train, "--from", model)...).stderr.String(), "can be a --teacher")
	mien(t, 0, append(train, "--model", expression.Compact, "--teacher", model)...)
}

func TestImportedCopyOfOurNetworkGivesItsRows(t *testing.T) {
	t.Parallel()
	network, err := expression.New(expression.Design{Name: expression.Compact, Size: 48, Labels: []string{"a", "b"}})
	require.NoError(t, err)
	network.Initialise(rand.New(rand.NewPCG(1, 1)))
	for _, p := range network.Params() { // so that the face makes a difference to the last layer
		for i := range p.Data {
			if p.Role == nn.Gain {
				p.Data[i] = 2.4
			}
		}
	}
	ours, err := expression.Export(network.Graph, network.Card)
	require.NoError(t, err)
	dir, group := t.TempDir(), kit.Sample(t, kit.Group)
	bare, imported := kit.Write(t, dir+"/bare.onnx", string(network.ONNX())), dir+"/imported.onnx"

	require.Contains(t, mien(t, 2, "run", group, "-o", dir+"/out", "--model", bare).stderr.String(), "mien import")
	require.Contains(t, mien(t, 2, "import", bare, "-o", imported).stderr.String(), "give --labels")
	require.NoFileExists(t, imported)
	require.Contains(t, mien(t, 2, "import", bare, "-o", bare, "--labels", "a,b").stderr.String(), "exists")
	said := mien(t, 0, "import", bare, "-o", imported, "--labels", "a,b", "--standardise").stderr.String()
	require.Contains(t, said, "valence will be null")

	want := kit.Column(faces(t, group, "--model", kit.Write(t, dir+"/ours.onnx", string(ours))), "p_a")
	require.Greater(t, math.Abs(want[0]-want[1]), 1e-3)
	require.InDeltaSlice(t, want, kit.Column(faces(t, group, "--model", imported), "p_a"), 1e-5)
}

// TestImportedModelsMatchPython downloads the models, and takes some minutes.
func TestImportedModelsMatchPython(t *testing.T) {
	python := os.Getenv("MIEN_TORCH")
	if !kit.Long() || python == "" {
		t.Skip("skipped: it takes MIEN_TRIALS=long, and in MIEN_TORCH a Python with torch, timm, transformers and onnxscript")
	}
	kit.SoftwareGPU(t)
	photos, sources := t.TempDir(), "sources:\n"
	for n, second := range []string{"1", "6", "11", "16"} {
		frame := kit.FFmpeg(t, "a.jpg", "-ss", second, "-i", kit.Sample(t, kit.Clip), "-frames:v", "1")
		photo := kit.Write(t, fmt.Sprintf("%s/%d/a.jpg", photos, n), kit.Read(t, frame))
		sources += fmt.Sprintf("  - {name: photo%d, url: %q}\n", n, photo)
	}
	for _, name := range []string{"timm-resnet", "resnet", "vit", "vit-unbatched"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			script := func(step string) {
				spawn(t, exec.Command(python, "testdata/classifiers.py", step, name, dir)).wait(0)
			}
			script("export")
			model := dir + "/imported.onnx"
			t.Log(mien(t, 0, "import", dir, "-o", model).stdout.String())
			_, card, err := expression.Read(model)
			require.NoError(t, err)
			require.Equal(t, name == "vit-unbatched", card.Imported.Unbatched)

			set, err := openData(t.Context(), photos, card.Size, card.Imported.View)
			require.NoError(t, err)
			samples, err := set.Split("all")
			require.NoError(t, err)
			for _, sample := range samples {
				kit.Write(t, fmt.Sprintf("%s/photo%d.crop", dir, sample.Label()), string(sample.Crops[0].Pixels))
			}
			script("classify")
			var want map[string][]float64
			require.NoError(t, json.Unmarshal([]byte(kit.Read(t, dir+"/probabilities.json")), &want))

			for _, device := range []string{"cpu", "webgpu"} {
				p := newPipeline(t, "%sstages: {infer: {model: %q, device: %s}}", sources, model, device)
				mien(t, 0, "run", "-f", p.file)
				rows := kit.Rows(t, p.out, "faces")
				require.Len(t, rows, len(want))
				var difference, ratio float64
				for _, row := range rows {
					theirs := want[row.Text("stream")]
					for i, label := range card.Labels {
						difference = max(difference, math.Abs(row.Num("p_"+label)-theirs[i]))
						ratio = max(ratio, math.Abs(math.Log(row.Num("p_"+label)/theirs[i])))
					}
				}
				t.Logf("on %s, probabilities differ by %.2g at most, and their logarithms by %.2g", device, difference, ratio)
				// Of a thousand probabilities most are small, so their logarithms are the harder test.
				require.Less(t, max(difference, ratio), 0.01)
			}
		})
	}
}
