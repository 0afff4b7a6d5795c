package train

import (
	"errors"
	"math"
)

// Recipe decides what a run yields: on one kind of CPU and one number of threads, the same recipe
// and data give the same model, resumed or not.
type Recipe struct {
	Model   string
	Options map[string]string
	Method
	Seed uint64
	// From, if set, names the model whose weights the run starts from.
	From string
	// Teachers name models whose mean answer to each augmented face makes half of its target.
	Teachers []string
	// Balance, from 0 to 1, is how far rare labels are drawn as often as common ones.
	Balance float64
	// Disputed adds the training faces on which no label has a majority.
	Disputed bool
	// Steady, if above 0, shows each face twice in an epoch, and weighs a loss on the difference between
	// the two answers. The teachers are then asked once, about the face as it is.
	Steady float64
}

// Method is how a network descends.
type Method struct {
	Optimiser     string
	Epochs, Batch int
	// Rate is the highest learning rate, and Decay the weight decay.
	Rate, Decay, Momentum float64
	// With Every set, the rate is multiplied by Fall every so many epochs, from epoch Hold on. Without,
	// it rises and falls in one cycle.
	Hold, Every  int
	Fall         float64
	Augmentation Augmentation
	// LastLayer leaves the rest of the network as it starts, with the statistics of its Norm layers.
	LastLayer bool
}

// Usual names our method. Tune adapts a trained model to a few faces, and Relabel also teaches it new labels.
const (
	Usual   = "mien"
	Tune    = "tune"
	Relabel = "relabel"
)

// lastLayer returns the method that trains only the last layer, at this rate.
func lastLayer(rate float64) Method {
	return Method{Optimiser: adamW, Epochs: 30, Batch: 8, Rate: rate, Momentum: 0.9, LastLayer: true,
		Augmentation: Augmentation{Turn: 7, Zoom: 0.07, Shift: 0.03, Gamma: 0.2}}
}

// Methods has ours, and each paper's. Where a paper gives no number of epochs or batch size, ours stands.
var Methods = map[string]Method{
	Usual: {Optimiser: adamW, Epochs: 60, Batch: 64, Rate: 0.004, Decay: 0.05, Momentum: 0.9,
		Augmentation: Augmentation{Turn: 14, Zoom: 0.15, Stretch: 0.05, Shift: 0.07, Gamma: 0.35, Dim: 0.5, Noisy: 0.15, Erased: 0.4}},
	// Weights that are nearly right need small steps: large ones learn how often the few faces have each label.
	Tune:    lastLayer(0.0005),
	Relabel: lastLayer(0.003),
	"dual-channel": {Optimiser: sgd, Epochs: 150, Batch: 128, Rate: 0.01, Decay: 5e-4, Momentum: 0.9, Hold: 50, Every: 5, Fall: 0.9,
		Augmentation: Augmentation{Shift: 2.0 / 48}},
	"pal": {Optimiser: adam, Epochs: 40, Batch: 32, Rate: 0.001, Decay: 5e-4, Momentum: 0.9, Every: 10, Fall: 0.5,
		Augmentation: Augmentation{Gamma: 0.3, Dim: 0.4}},
	"derl": {Optimiser: adam, Epochs: 50, Batch: 160, Rate: 0.001, Momentum: 0.95, Every: 1, Fall: 1,
		Augmentation: Augmentation{Turn: 10, Zoom: 0.1, Stretch: 0.1, Shift: 0.06, Noisy: 0.15}},
	"raritynet": {Optimiser: sgd, Epochs: 60, Batch: 64, Rate: 0.001, Decay: 2e-6, Momentum: 0.8, Every: 1, Fall: 1,
		Augmentation: Augmentation{Turn: 30}},
	"transfer": {Optimiser: sgd, Epochs: 15, Batch: 10, Rate: 0.001, Momentum: 0.9, Every: 1, Fall: 1,
		Augmentation: Augmentation{Zoom: 0.1, Shift: 0.1}},
}

// Check refuses a recipe that cannot train.
func (r Recipe) Check() error {
	share := func(v float64) bool { return v >= 0 && v <= 1 }
	if r.Epochs < 1 || r.Batch < 2 || !(r.Rate > 0) || !(r.Decay >= 0) || !share(r.Balance) || !share(r.Augmentation.Noisy) {
		return errors.New("training needs 1 epoch or more, a batch of 2 or more, a rate above 0, a decay of 0 or more, and a balance and noise from 0 to 1")
	}
	if r.LastLayer && r.From == "" {
		return errors.New("this recipe trains only the last layer, and so needs --from")
	}
	if !(r.Steady >= 0 && r.Steady <= 10) {
		return errors.New("--steady must be from 0 to 10")
	}
	return nil
}

// rate returns the learning rate at a point of the run, from 0 to 1.
func (m Method) rate(progress float64) float64 {
	const rise, floor = 0.15, 0.04
	switch {
	case m.Every > 0:
		return m.Rate * math.Pow(m.Fall, float64(max(int(progress*float64(m.Epochs))-m.Hold, 0)/m.Every))
	case progress < rise:
		return m.Rate * (floor + (1-floor)*progress/rise)
	}
	return m.Rate * (1 + math.Cos(math.Pi*(progress-rise)/(1-rise))) / 2
}
