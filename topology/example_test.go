package topology

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/topology/spec"
)

// docs/extending.md quotes this file.

// keepLargest leaves each frame only its largest face.
func keepLargest(frames []*codecs.Frame) {
	for _, f := range frames {
		slices.SortFunc(f.Faces, func(a, b codecs.Face) int { return cmp.Compare(b.Box.Area(), a.Box.Area()) })
		f.Faces = f.Faces[:min(len(f.Faces), 1)]
	}
}

func (p *process) runLargest(ctx context.Context) error {
	return p.runPool(ctx, "largest", spec.Pool{}, usualBatch, keepLargest)
}

// smiles counts the happy faces of each stream.
type smiles map[string]int

func (s smiles) Write(frames []*codecs.Frame) error {
	const happiness = 1 // among the model's labels
	for _, f := range frames {
		for _, face := range f.Faces {
			if face.Probabilities != nil && face.Probabilities.Top() == happiness {
				s[f.Name]++
			}
		}
	}
	return nil
}

func smilesInAGroup(t *testing.T) smiles {
	s, err := spec.Parse(t.TempDir()+"/t.yaml", []byte("sinks: [{dir: out}]\nsources: [{name: group, url: '"+kit.Sample(t, kit.Group)+"'}]"))
	require.NoError(t, err)
	model, err := ReadModel(s.Stages)
	require.NoError(t, err)
	sink := smiles{}
	require.NoError(t, Run(t.Context(), s, Options{
		Stages: Stages, Model: model, Sinks: []Sink{sink}, Log: slog.New(slog.DiscardHandler),
		Ended: func(string, codecs.Outcome) {}, Progress: func(int, int) {},
	}))
	return sink
}

func TestAddedSink(t *testing.T) { require.Equal(t, smiles{"group": 5}, smilesInAGroup(t)) }

func TestAddedStage(t *testing.T) {
	usual := Stages
	t.Cleanup(func() {
		Stages = usual
		delete(runners, "largest")
	})
	Stages = slices.Insert(slices.Clone(Stages), slices.Index(Stages, Describe), "largest")
	runners["largest"] = (*process).runLargest
	require.Equal(t, smiles{"group": 1}, smilesInAGroup(t))
}
