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
	detector, err := detect.Open(setting.Defaults[detect.Settings]())
	if err != nil {
		return result, err
	}
	defer detector.Close()
	result, err = read(func(picture dataset.Picture, size int) (codecs.Plane, error) {
		frame, err := readPicture(ctx, picture)
		if err != nil {
			return codecs.Plane{}, err
		}
		detector.Photo(frame, stages.AlignedCut(size))
		faces := slices.DeleteFunc(frame.Faces, func(f codecs.Face) bool { return f.Patch == nil })
		if len(faces) == 0 {
			return codecs.Plane{}, errors.New(cmp.Or(frame.Failure, "it shows no face that can be read"))
		}
		largest := slices.MaxFunc(faces, func(a, b codecs.Face) int { return cmp.Compare(a.Box.Area(), b.Box.Area()) })
		return largest.Patch.Grey, nil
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
