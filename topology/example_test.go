package topology

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/setting"
	kit "mien/internal/testkit"
	"mien/sinks"
	"mien/sinks/results"
	"mien/stages"
	"mien/topology/components"
	"mien/topology/spec"
)

// docs/extending.md quotes this file.

// largestStage leaves each frame only its largest faces.
var largestStage = stages.Pooled("largest", openLargest)

type largestSettings struct {
	stages.Pool
	Keep int `yaml:"keep" default:"1" min:"1" rows:"true" doc:"How many faces each frame keeps."`
}

func openLargest(settings *largestSettings, _ stages.Plan) (stages.Stage, error) {
	return stages.Func(func(frames []*codecs.Frame) {
		for _, f := range frames {
			slices.SortFunc(f.Faces, func(a, b codecs.Face) int { return cmp.Compare(b.Box.Area(), a.Box.Area()) })
			f.Faces = f.Faces[:min(len(f.Faces), settings.Keep)]
		}
	}), nil
}

// smilesSink counts the happy faces of each stream, and saves the counts at the end of the run.
var smilesSink = sinks.Declare(openSmiles, "smiles")

type smilesSettings struct {
	File setting.Path `yaml:"file" required:"true" doc:"The JSON file for the counts."`
}

type smiles struct {
	file      string
	happiness int
	counts    map[string]int
}

func openSmiles(settings *smilesSettings, env sinks.Env) (sinks.Sink, error) {
	return smiles{string(settings.File), slices.Index(env.Run.Labels, "happiness"), map[string]int{}}, nil
}

func (s smiles) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		for _, face := range f.Faces {
			if face.Probabilities != nil && face.Probabilities.Top() == s.happiness {
				s.counts[f.Name]++
			}
		}
	}
	return nil
}

func (s smiles) Flush() error { return nil }

func (s smiles) Close() error {
	text, _ := json.Marshal(s.counts)
	return os.WriteFile(s.file, text, 0o666)
}

// addExamples stands for the line that each example would have in package components.
func addExamples(t *testing.T) {
	usualStages, usualSinks := components.Stages, components.Sinks
	t.Cleanup(func() {
		components.Stages = usualStages
		components.Sinks = usualSinks
	})
	components.Stages = slices.Insert(slices.Clone(usualStages), 1, largestStage)
	components.Sinks = append(slices.Clone(usualSinks), smilesSink)
}

func TestAddedStageAndSinkRunWithTheirSettings(t *testing.T) {
	addExamples(t)
	dir := t.TempDir()
	s, err := spec.Parse(filepath.Join(dir, "t.yaml"), []byte(`
sources: [{name: group, url: '`+kit.Sample(t, kit.Group)+`'}]
stages: {largest: {keep: 2, workers: 1}}
sinks: [{dir: out}, {type: smiles, file: smiles.json}]`))
	require.NoError(t, err)
	options := Options{Stages: Stages(), Log: slog.New(slog.DiscardHandler)}
	options.Ended = func(string, codecs.Outcome) {}
	options.Progress = func(int, int) {}
	options.Plan, err = s.Stages.Plan()
	require.NoError(t, err)
	require.NoError(t, Run(t.Context(), s, options))

	require.JSONEq(t, `{"group": 2}`, kit.Read(t, filepath.Join(dir, "smiles.json")))
	require.Contains(t, Graph(s), `landmarks -->|"mien.default.largest"| largest`)
	folder, err := results.Open(filepath.Join(dir, "out"))
	require.NoError(t, err)
	_, manifest, err := folder.Inputs()
	require.NoError(t, err)
	require.Equal(t, "2", manifest.Settings["keep"])
}

func TestAddedKeysAreChecked(t *testing.T) {
	addExamples(t)
	_, err := spec.Parse("t.yaml", []byte("sources: [{url: a.mp4}]\nstages: {largest: {keep: 0}}\nsinks: [{type: smiles, dir: a}]"))
	require.EqualError(t, err, `t.yaml:2: stages.largest.keep: must be at least 1
t.yaml:3: sinks[0].dir: does not count for this sink, which takes [file]
t.yaml:3: sinks[0].file: is required`)
}

func TestOnlyChosenRowSettingsChangeTheFingerprint(t *testing.T) {
	of := func(stages string) string {
		s, err := spec.Parse("t.yaml", []byte("sources: [{url: a.mp4}]\nsinks: [{dir: a}]\nstages: "+stages))
		require.NoError(t, err)
		plan, err := s.Stages.Plan()
		require.NoError(t, err)
		return fingerprint(s, plan)["stages"]
	}
	usual := of("{}")
	addExamples(t)
	require.Equal(t, usual, of("{largest: {keep: 1, workers: 3}, temporal: {window: 10000ms}}"))
	require.NotEqual(t, usual, of("{largest: {keep: 2}}"))
}
