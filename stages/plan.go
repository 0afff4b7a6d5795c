package stages

import (
	"crypto/sha256"
	"encoding/hex"

	"mien/codecs"
	"mien/models/expression"
	"mien/models/face"
)

// Method names the version of the whole analysis, from detect to temporal. Raise it with any change that
// gives a file other rows under the same settings: a half-done file is then analysed afresh, not carried on.
const Method = "7"

// Plan is what the stages of a pipeline share.
type Plan struct {
	Model Model
	// Run says which columns the tables have. Its ID is still empty.
	Run codecs.Run
	// Cuts take from the picture what the stages need of each face, since only detect has the picture.
	Cuts []Cut
}

// Cut gives a face that has a mesh a view of itself. It is called for many faces at once.
type Cut func(picture *codecs.Picture, f *codecs.Face) error

// AlignedCut returns the cut that sets a face's patch as a model reads it.
func AlignedCut(size int) Cut {
	return func(picture *codecs.Picture, f *codecs.Face) (err error) {
		f.Patch, err = expression.Align(picture, face.Landmarks(f.Mesh), size)
		return err
	}
}

// viewCut returns the cut that adds an imported model's crop to a face's patch.
func viewCut(view expression.View) Cut {
	return func(picture *codecs.Picture, f *codecs.Face) error {
		crop, err := view.Cut(picture, face.Landmarks(f.Mesh))
		f.Patch.Crop = crop.Pixels
		return err
	}
}

// Planner is the settings of a stage that adds to the plan, or must fit what earlier stages added.
type Planner interface {
	// Plan fails with a setting.Error, which names one of the stage's own keys.
	Plan(plan *Plan) error
}

// Model is the file of an expression model.
type Model struct {
	expression.Card
	File []byte
	// Digest sums up the file.
	Digest string
}

// String names the model and its file.
func (m Model) String() string { return m.Name + " sha256:" + m.Digest }

// NewPlan reads a built-in expression model or a model file, and returns the plan that follows from it.
func NewPlan(model string) (Plan, error) {
	file, card, err := expression.Read(model)
	if err != nil {
		return Plan{}, err
	}
	sum := sha256.Sum256(file)
	plan := Plan{Model: Model{Card: card, File: file, Digest: hex.EncodeToString(sum[:8])}}
	plan.Cuts = []Cut{AlignedCut(card.Size)}
	if card.Imported != nil {
		plan.Cuts = append(plan.Cuts, viewCut(card.Imported.View))
	}
	plan.Run = codecs.Run{
		Labels: card.Labels,
		Models: map[string]string{"face": face.Models, "expression": plan.Model.String()},
	}
	return plan, nil
}
