package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/face"
	"mien/models/inference"
	"mien/stages/decode"
	"mien/stages/detect"
)

var dataHelp = `DATA is one of:
  a folder with fer2013.csv (or fer2013.csv.bz2) and fer2013new.csv, for FER+;
  fer2013.csv itself, for FER2013's own seven labels;
  a folder of photos, as LABEL/PHOTO or LABEL/SUBJECT/PHOTO;
  a CSV file with the columns path and label, and optionally subject;
  LAYOUT:FOLDER, for ` + strings.Join(dataset.Layouts(), ", ") + `.
Photos are split by subject: a tenth for validation, a tenth for test, and the rest for training.`

// openData reads a data set, with the faces in its photos at size×size pixels.
func openData(ctx context.Context, path string, size int) (*dataset.Set, error) {
	set, err := withFinder(ctx, func(find dataset.Finder) (*dataset.Set, error) { return dataset.Open(path, size, find) })
	if err != nil {
		return nil, failed(err)
	}
	for _, missed := range set.Missed {
		fmt.Fprintln(os.Stderr, "mien: left out", printable(missed.Error()))
	}
	return set, nil
}

// withFinder lends read a finder that cuts faces out as the pipeline would.
func withFinder[T any](ctx context.Context, read func(dataset.Finder) (T, error)) (result T, err error) {
	networks, err := face.Open(inference.CPU)
	if err != nil {
		return result, err
	}
	defer networks.Close()
	result, err = read(func(picture dataset.Picture, size int) (codecs.Plane, error) {
		frame, err := readPicture(ctx, picture)
		if err != nil {
			return codecs.Plane{}, err
		}
		leads := detect.NewScout(networks, detect.Filter{}).Process([]*codecs.Frame{frame})
		detect.NewTracker(networks, detect.Filter{}, semaphore.NewWeighted(0)).Process(leads)
		faces := slices.DeleteFunc(frame.Faces, func(f codecs.Face) bool { return f.Patch == nil })
		if len(faces) == 0 {
			return codecs.Plane{}, errors.New(cmp.Or(frame.Failure, "it shows no face that can be read"))
		}
		largest := slices.MaxFunc(faces, func(a, b codecs.Face) int { return cmp.Compare(a.Box.Area(), b.Box.Area()) })
		return expression.Align(largest.Patch, face.Landmarks(largest.Mesh), size)
	})
	return result, cmp.Or(ctx.Err(), err)
}

func readPicture(ctx context.Context, picture dataset.Picture) (*codecs.Frame, error) {
	var from int64
	if picture.Video {
		count, err := decode.CountFrames(ctx, picture.Path)
		if from = count/2 + int64(picture.Offset); err != nil {
			return nil, err
		}
	}
	return decode.OneFrame(ctx, picture.Path, from)
}
