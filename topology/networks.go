package topology

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"mien/models/expression"
	"mien/models/face"
	"mien/models/inference"
	"mien/models/quality"
)

// networks are those of a process's stages. The others stay nil.
type networks struct {
	faces      *face.Networks
	iris       *face.Iris
	judge      *quality.Judge
	classifier *expression.Model
}

// load opens the networks, side by side. It comes first, so that a model or a device that fails has
// touched neither the pipeline nor the output folder. unload is to be called after an error too.
func (p *process) load() (unload func(), err error) {
	l, stages := &loader{loaded: make(chan func(), len(Stages))}, p.spec.Stages
	runs := func(stage string) bool { return slices.Contains(p.Stages, stage) }
	loadIf(l, runs(Detect), &p.faces, func() (*face.Networks, error) { return face.Open(inference.Device(stages.Detect.Device)) })
	loadIf(l, runs(Landmarks) && stages.Landmarks.Gaze, &p.iris, face.OpenIris)
	loadIf(l, runs(Describe), &p.judge, quality.Open)
	loadIf(l, runs(Infer), &p.classifier, func() (*expression.Model, error) {
		model, err := expression.Open(p.Model.file, inference.Device(stages.Infer.Device))
		if err != nil {
			return nil, fmt.Errorf("model %s: %w", stages.Infer.Model, err)
		}
		return model, nil
	})
	err = l.Wait()
	close(l.loaded)
	return func() {
		for unload := range l.loaded {
			unload()
		}
	}, err
}

type loader struct {
	errgroup.Group
	loaded chan func()
}

func loadIf[T interface{ Close() }](l *loader, needed bool, into *T, open func() (T, error)) {
	if needed {
		l.Go(func() (err error) {
			if *into, err = open(); err == nil {
				l.loaded <- (*into).Close
			}
			return err
		})
	}
}
