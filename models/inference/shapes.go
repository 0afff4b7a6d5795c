package inference

// mostShapes bounds the engines of a byShape, since each has its own weights and working memory.
const mostShapes = 16

// byShape gives each shape of input an engine of its own. CUDA's provider keeps the plans of a
// session's convolutions for the last shape only, and would otherwise plan again on most runs.
// Shapes beyond mostShapes share one engine. It is not safe for concurrent use.
type byShape struct {
	load   func() (runner, error)
	own    map[[4]int]runner
	shared runner
}

// newByShape loads the shared engine at once, so that a bad file or device fails here.
func newByShape(load func() (runner, error)) (*byShape, error) {
	shared, err := load()
	return &byShape{load: load, own: map[[4]int]runner{}, shared: shared}, err
}

func (b *byShape) run(inputs, outputs []Tensor) error {
	shape := inputs[0].Shape
	if own, ok := b.own[shape]; ok {
		return own.run(inputs, outputs)
	}
	if len(b.own) == mostShapes {
		return b.shared.run(inputs, outputs)
	}
	own, err := b.load()
	if err != nil {
		return err
	}
	b.own[shape] = own
	return own.run(inputs, outputs)
}

func (b *byShape) close() {
	for _, own := range b.own {
		own.close()
	}
	b.shared.close()
}
