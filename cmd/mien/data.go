package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/face"
	"mien/stages/detect"
	"mien/topology"
	"mien/topology/spec"
)

const dataHelp = `DATA is one of:
  a folder with fer2013.csv (or fer2013.csv.bz2) and fer2013new.csv, for FER+;
  a folder of photos, as LABEL/PHOTO or LABEL/SUBJECT/PHOTO;
  a CSV file with the columns path and label, and optionally subject.
Photos are split by subject: a tenth for validation, a tenth for test, and the rest for training.`

// openData reads a data set, and finds the faces in its photos as the pipeline would.
func openData(ctx context.Context, path string) (*dataset.Set, error) {
	networks, err := face.Open()
	if err != nil {
		return nil, err
	}
	defer networks.Close()
	return dataset.Open(path, func(path string, size int) (codecs.Plane, error) {
		source := spec.Source{URL: path}
		if source.Live() {
			return codecs.Plane{}, errors.New("it is a camera, not a photo")
		}
		frame, err := topology.FirstFrame(ctx, source, nil)
		if err != nil {
			return codecs.Plane{}, err
		}
		leads := detect.NewScout(networks, detect.Settings{}).Process([]*codecs.Frame{frame})
		detect.NewTracker(networks, detect.Settings{}, semaphore.NewWeighted(0)).Process(leads)
		faces := slices.DeleteFunc(frame.Faces, func(f codecs.Face) bool { return f.Patch == nil })
		if len(faces) == 0 {
			return codecs.Plane{}, errors.New(cmp.Or(frame.Failure, "it shows no face that can be read; take it out of the set"))
		}
		largest := slices.MaxFunc(faces, func(a, b codecs.Face) int { return cmp.Compare(a.Box.Area(), b.Box.Area()) })
		return expression.Align(largest.Patch, face.Landmarks(largest.Mesh), size)
	})
}
