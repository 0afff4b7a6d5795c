package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/inference"
	"mien/models/nn"
)

func TestMain(m *testing.M) {
	if os.Getenv(probeVariable) != "" {
		probe()
		return
	}
	os.Exit(m.Run())
}

// tiny writes a network with two inputs and two outputs.
func tiny(t *testing.T) string {
	g, shape := new(nn.Graph), nn.Shape{C: 1, H: 8, W: 8}
	x := g.Input("a", shape).Add(g.Input("b", shape)).Conv(4, nn.Same(3)).Norm().ReLU()
	x.Output("map")
	x.Average().Dense(3).Output("logits")
	g.Initialise(rand.New(rand.NewPCG(1, 1)))
	return kit.Write(t, filepath.Join(t.TempDir(), "tiny.onnx"), string(g.ONNX()))
}

func TestTablesOnSoftwareVulkan(t *testing.T) {
	kit.SoftwareGPU(t)
	var out strings.Builder
	s := settings{batches: []int{1, 3}, callers: []int{9}, python: "false"}
	require.NoError(t, s.check(&out, []string{tiny(t)}))
	cell := ` [\d.]+ \([\d,]+\)`
	require.Regexp(t, `^webgpu runs on \w.*\nPyTorch did not run`, out.String())
	require.Regexp(t, `\| tiny \| one core \|  \|`+cell+` \|  \|\n\|  \| webgpu \| \S+ \|`+cell+` \|`+cell, out.String())
	require.Regexp(t, `\| tiny \|`+cell+`; \d+, \d+% \|`, out.String())

	t.Setenv("VK_DRIVER_FILES", filepath.Join(t.TempDir(), "absent.json"))
	require.ErrorContains(t, s.check(&out, []string{tiny(t)}), "no Vulkan device")
}

func TestWrongOutputsFailTheCheck(t *testing.T) {
	n, err := load(tiny(t))
	require.NoError(t, err)
	judge := func(b batch) error {
		return verdict([]result{{network: n, webgpu: timings{difference: b.difference()}}})
	}
	b := n.batch(3, 16)
	require.ErrorContains(t, judge(b), "tiny on webgpu differs", "nothing was written")

	session, err := n.open(inference.CPU)
	require.NoError(t, err)
	defer session.Close()
	require.NoError(t, session.Run(b.inputs, b.outputs))
	require.NoError(t, judge(b))
	copy(b.outputs[1].Sample(8), b.outputs[1].Sample(0))
	require.Error(t, judge(b), "a sample is in the wrong place")
}

func TestWrongCalls(t *testing.T) {
	text := kit.Write(t, filepath.Join(t.TempDir(), "text.onnx"), "text")
	require.ErrorContains(t, settings{}.check(nil, []string{text}), "text.onnx")
	require.ErrorContains(t, settings{}.check(nil, nil), "has no networks")
	require.ErrorContains(t, settings{batches: []int{0}}.check(nil, nil), "from 1 to")
}
