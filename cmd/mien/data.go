package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mien/codecs"
	"mien/internal/setting"
	"mien/models/dataset"
	"mien/models/expression"
	"mien/models/face"
	"mien/stages"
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

// openData reads a data set, with the faces in its photos at size×size pixels, and cropped for each view.
func openData(ctx context.Context, path string, size int, views ...expression.View) (*dataset.Set, error) {
	read := func(find dataset.Finder) (*dataset.Set, error) { return dataset.Open(path, size, find) }
	set, err := withFinder(ctx, read, views...)
	if err != nil {
		return nil, failed(err)
	}
	for _, missed := range set.Missed {
		fmt.Fprintln(os.Stderr, "mien: left out", printable(missed.Error()))
	}
	return set, nil
}

// withFinder lends read a finder that cuts faces out as the pipeline would.
func withFinder[T any](ctx context.Context, read func(dataset.Finder) (T, error), views ...expression.View) (result T, err error) {
	detector, err := detect.Open(setting.Defaults[detect.Settings]())
	if err != nil {
		return result, err
	}
	defer detector.Close()
	result, err = read(func(picture dataset.Picture, size int) (dataset.Sample, error) {
		frame, err := readPicture(ctx, picture)
		if err != nil {
			return dataset.Sample{}, err
		}
		return largestFace(detector, frame, size, views)
	})
	return result, cmp.Or(ctx.Err(), err)
}

// largestFace returns the largest face of a frame, and releases its picture.
func largestFace(detector *detect.Detector, frame *codecs.Frame, size int, views []expression.View) (dataset.Sample, error) {
	// The crops are cut after detect has let go of the picture.
	picture := *frame.Picture
	defer picture.Release()
	frame.Picture.Release = func() {}
	detector.Photo(frame, stages.AlignedCut(size))
	faces := slices.DeleteFunc(frame.Faces, func(f codecs.Face) bool { return f.Patch == nil })
	if len(faces) == 0 {
		return dataset.Sample{}, errors.New(cmp.Or(frame.Failure, "it shows no face that can be read"))
	}
	largest := slices.MaxFunc(faces, func(a, b codecs.Face) int { return cmp.Compare(a.Box.Area(), b.Box.Area()) })
	sample := dataset.Sample{Face: largest.Patch.Grey}
	for _, view := range views {
		crop, err := view.Cut(&picture, face.Landmarks(largest.Mesh))
		if err != nil {
			return sample, err
		}
		sample.Crops = append(sample.Crops, crop)
	}
	return sample, nil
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
