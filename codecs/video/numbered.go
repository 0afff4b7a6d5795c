package video

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// DefaultRate is the frames a second that are assumed where a file does not tell, as FFmpeg assumes them.
const DefaultRate = 25

var placeholder = regexp.MustCompile(`^(.*)%(?:0\d+)?d(.*)$`)

// Numbered is the path of an image in a series.
type Numbered struct {
	Path   string
	Number int64
}

// ListNumbered returns the images that a path such as frames/%04d.png stands for, in order of their numbers. It
// returns none if the path is no such pattern, or if a file has that very name.
func ListNumbered(pattern string) (images []Numbered, err error) {
	folder, name := filepath.Split(pattern)
	around := placeholder.FindStringSubmatch(name)
	if _, err := os.Lstat(pattern); around == nil || !errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	member, err := regexp.Compile("^" + regexp.QuoteMeta(around[1]) + `(\d{1,18})` + regexp.QuoteMeta(around[2]) + "$")
	if err != nil {
		return nil, errors.New("a pattern of numbered images must be UTF-8")
	}
	entries, _ := os.ReadDir(cmp.Or(folder, ".")) // With no image, opening the path tells why.
	for _, entry := range entries {
		if match := member.FindStringSubmatch(entry.Name()); match != nil {
			number, _ := strconv.ParseInt(match[1], 10, 64) // The pattern has checked it.
			images = append(images, Numbered{folder + entry.Name(), number})
		}
	}
	slices.SortStableFunc(images, func(a, b Numbered) int { return cmp.Compare(a.Number, b.Number) })
	for i := 1; i < len(images); i++ {
		if images[i].Number == images[i-1].Number {
			return nil, fmt.Errorf("%s and %s have the same number", images[i-1].Path, images[i].Path)
		}
	}
	return images, nil
}

// Series reads numbered images as the frames of one clip. A number that is missing leaves a gap in time.
type Series struct {
	// Damage tells of the first image that could not be read.
	Damage error

	ctx    context.Context
	images []Numbered
	rate   float64
	next   int
	// open is the image of the last frame, whose decoder that frame needs.
	open *File
}

// NewSeries returns a series of so many frames a second.
func NewSeries(ctx context.Context, images []Numbered, rate float64) *Series {
	return &Series{ctx: ctx, images: images, rate: rate}
}

// Next returns the next frame, io.EOF after the last, or the context's error.
func (s *Series) Next() (*Frame, error) {
	for s.next < len(s.images) {
		image := s.images[s.next]
		s.next++
		frame, err := s.read(image.Path)
		if frame != nil {
			frame.Stamp = float64(image.Number-s.images[0].Number) / s.rate
			frame.Stamped = true
			frame.Interval = 1 / s.rate
		}
		if err != nil && s.ctx.Err() == nil && s.Damage == nil {
			s.Damage = fmt.Errorf("%s is damaged (%w)", filepath.Base(image.Path), err)
		}
		if frame != nil {
			return frame, nil
		} else if s.ctx.Err() != nil {
			return nil, s.ctx.Err()
		}
	}
	return nil, io.EOF
}

// read returns an image's frame if there is one, and any damage.
func (s *Series) read(path string) (frame *Frame, err error) {
	s.Close()
	if s.open, err = OpenFile(s.ctx, path, 1); err != nil {
		return nil, err
	}
	frame, err = s.open.Next()
	return frame, cmp.Or(s.open.Damage, err)
}

// Frames counts the images.
func (s *Series) Frames() int64 { return int64(len(s.images)) }

// Close ends the series. Its pictures stay valid.
func (s *Series) Close() {
	if s.open != nil {
		s.open.Close()
		s.open = nil
	}
}
