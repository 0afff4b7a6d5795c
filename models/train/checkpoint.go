package train

import (
	"fmt"
	"os"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"

	"mien/models/nn"
)

const checkpointFormat = 1

// checkpoint is all that a run needs to go on as if it had never stopped. It is stored as CBOR.
type checkpoint struct {
	Format int
	Recipe Recipe
	// Data is a checksum of the training samples.
	Data uint32
	// Epochs counts those that are finished.
	Epochs  int
	Params  map[string][]float32
	Moments map[string]moments
	// Best is the model file of the epoch with the highest validation accuracy so far.
	Best         []byte
	BestAccuracy float64
}

// newCheckpoint starts a run. Its parameters are those of the network, not copies.
func newCheckpoint(recipe Recipe, data uint32, network *nn.Graph) *checkpoint {
	c := &checkpoint{
		Format: checkpointFormat, Recipe: recipe, Data: data,
		Params: map[string][]float32{}, Moments: newMoments(network),
	}
	for _, p := range network.Params() {
		c.Params[p.Name] = p.Data
	}
	return c
}

func (c *checkpoint) save(path string) error {
	data, err := cbor.Marshal(c)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o644)
}

// restore takes up the state saved at path, which must be that of the same recipe and data.
func (c *checkpoint) restore(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot resume: %w", err)
	}
	decoder, err := cbor.DecOptions{MaxArrayElements: len(data) + 16}.DecMode()
	if err != nil {
		return err
	}
	var saved checkpoint
	switch err := decoder.Unmarshal(data, &saved); {
	case err != nil:
		return fmt.Errorf("%s is not a checkpoint: %w", path, err)
	case saved.Format != checkpointFormat:
		return fmt.Errorf("%s has format %d, and this Mien reads format %d", path, saved.Format, checkpointFormat)
	case fmt.Sprint(saved.Recipe) != fmt.Sprint(c.Recipe):
		return fmt.Errorf("%s was started with %+v; resume it with the same settings", path, saved.Recipe)
	case saved.Data != c.Data:
		return fmt.Errorf("%s was started on other data", path)
	}
	for name, values := range c.Params {
		m, n := saved.Moments[name], len(c.Moments[name].First)
		if len(saved.Params[name]) != len(values) || len(m.First) != n || len(m.Second) != n {
			return fmt.Errorf("%s does not hold the parameter %s", path, name)
		}
		copy(values, saved.Params[name])
	}
	saved.Params = c.Params
	*c = saved
	return nil
}
