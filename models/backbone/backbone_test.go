package backbone_test

import (
	"encoding/json"
	"hash/crc32"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/backbone"
	"mien/models/backbone/backbonetest"
	"mien/models/inference"
	"mien/models/nn"
)

const side = 96

func waves(values []float32, phase float64) {
	for i := range values {
		values[i] = float32(math.Sin(phase + 0.001*(float64(i)*float64(i))))
	}
}

func makeUp(g *nn.Graph) {
	for _, p := range g.Params() {
		waves(p.Data, float64(crc32.ChecksumIEEE([]byte(backbone.Key(p)))%1000))
		gain, offset := float32(0.1), map[nn.Role]float32{nn.Gain: 1, nn.Variance: 1}[p.Role]
		if p.Role == nn.Weights {
			gain = float32(math.Sqrt(float64(p.Dims[0]) / float64(len(p.Data))))
		}
		for i := range p.Data {
			p.Data[i] = gain*p.Data[i] + offset
		}
	}
}

func build(name string, depth int) (*nn.Graph, int) {
	g := &nn.Graph{}
	means := backbone.Named(name).Build(g.Input("x", nn.Shape{C: 3, H: side, W: side}), depth).Average()
	means.Output("y")
	return g, means.C
}

// TestBackbonesMatchTimm downloads their weights on its first run.
func TestBackbonesMatchTimm(t *testing.T) {
	var timm map[string]map[int][]float64
	require.NoError(t, json.Unmarshal([]byte(kit.Read(t, "testdata/timm.json")), &timm))
	for _, name := range backbone.Names() {
		require.Len(t, timm[name], 4)
		t.Run(name, func(t *testing.T) { matchTimm(t, name, timm[name]) })
	}
}

// matchTimm checks a backbone against timm's sums at each depth.
func matchTimm(t *testing.T, name string, sums map[int][]float64) {
	for depth, want := range sums {
		g, channels := build(name, depth)
		if name == "resnet101" {
			makeUp(g)
		} else {
			backbonetest.Need(t, name)
			require.NoError(t, backbone.Named(name).Load(g))
		}
		session, err := inference.Open(g.ONNX(), inference.CPU, []string{"x"}, []string{"y"})
		require.NoError(t, err)
		tensors := make([]inference.Tensor, 2)
		tensors[0].Resize(1, 3, side, side)
		tensors[1].Resize(1, channels, 1, 1)
		waves(tensors[0].Data, 0)
		require.NoError(t, session.Run(tensors[:1], tensors[1:]))
		session.Close()
		got := make([]float64, len(want))
		for i, v := range tensors[1].Data {
			got[i%len(got)] += float64(v)
		}
		require.InDeltaSlice(t, want, got, 2e-4*max(slices.Max(want), -slices.Min(want)), "%s at %d%%", name, depth)
	}
}

// noTensors is a safetensors file with nothing in it.
const noTensors = "\x02\x00\x00\x00\x00\x00\x00\x00{}"

// useHub has backbones come from a hub that gives this answer, into an empty cache, which it returns.
func useHub(t *testing.T, answer string) (cache string) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(answer)) }))
	t.Cleanup(hub.Close)
	cache = t.TempDir()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv(backbone.FolderVariable, "")
	return cache + "/mien"
}

func TestErrorPageIsNeverKept(t *testing.T) {
	const page = "<html>Please log in</html>"
	for _, answer := range []string{page, "", noTensors[:9]} {
		cache := useHub(t, answer)
		require.ErrorIs(t, backbone.Named("resnet101").Load(&nn.Graph{}), backbone.ErrNoHub)
		require.NoDirExists(t, cache)
	}
	cached := kit.Write(t, useHub(t, noTensors)+"/resnet101.safetensors", page)
	require.NoError(t, backbone.Named("resnet101").Load(&nn.Graph{}))
	require.Equal(t, noTensors, kit.Read(t, cached))
}

func TestHubThatIsGoneIsToldApart(t *testing.T) {
	useHub(t, "")
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	t.Setenv("HF_ENDPOINT", gone.URL)
	require.ErrorIs(t, backbone.Named("resnet18").Load(&nn.Graph{}), backbone.ErrNoHub)
}

func TestWrongWeightsAreAnErrorThatSaysWhatToDo(t *testing.T) {
	useHub(t, noTensors)
	g, _ := build("resnet18", 25)
	require.ErrorContains(t, backbone.Named("resnet18").Load(g), "not the one that Mien was tested with")

	folder := t.TempDir()
	t.Setenv(backbone.FolderVariable, folder)
	require.ErrorContains(t, backbone.Named("resnet18").Load(g), "as resnet18.safetensors in a folder")
	kit.Write(t, folder+"/resnet18.safetensors", noTensors)
	require.ErrorContains(t, backbone.Named("resnet18").Load(g), "lacks conv1.weight")
}
