package annotate

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
)

// Search returns the box of everything in a frame that may be a face. With thorough set it may take
// longer, to find faces that are rare. It is called from several goroutines at once.
type Search func(frame *codecs.Frame, thorough bool) ([]codecs.Box, error)

// searched is what a search found in one frame.
type searched struct {
	pts   float64
	boxes []codecs.Box
}

// searchVideo searches every frame up to the one with the index last, on all cores.
func searchVideo(video Video, last int64, search Search) ([]track, error) {
	var frames []*searched
	var searches errgroup.Group
	searches.SetLimit(runtime.GOMAXPROCS(0))
	lastThorough := math.Inf(-1)
	err := video.through(last, func(frame *codecs.Frame) error {
		// Every frame is then within reach of a thorough search, both before it and after it.
		thorough := frame.PTS-lastThorough >= 0.8*reach || frame.Index == last
		if thorough {
			lastThorough = frame.PTS
		}
		result := &searched{pts: frame.PTS}
		frames = append(frames, result)
		searches.Go(func() (err error) {
			defer frame.DropPicture()
			result.boxes, err = search(frame, thorough)
			return err
		})
		return nil
	})
	if err = cmp.Or(searches.Wait(), err); err != nil {
		return nil, err
	}
	return link(frames), nil
}

// link joins each box to the nearest track that it may continue, or else starts a track with it.
func link(frames []*searched) []track {
	var ended, open []track
	for _, frame := range frames {
		open = slices.DeleteFunc(open, func(t track) bool {
			stale := frame.pts-t.last().pts > 2*reach
			if stale {
				ended = append(ended, t)
			}
			return stale
		})
		for _, box := range frame.boxes {
			seen := sighting{frame.pts, box}
			if i := nearest(open, seen); i >= 0 {
				open[i] = append(open[i], seen)
			} else {
				open = append(open, track{seen})
			}
		}
	}
	return append(ended, open...)
}

// nearest returns the index of the track that a sighting continues, or -1. The track has no box in this
// frame yet, and its last box is of a like size and about one face away at most.
func nearest(tracks []track, seen sighting) int {
	best, least := -1, 1.2*seen.box.W
	for i, t := range tracks {
		last := t.last()
		alike := max(last.box.W, seen.box.W) < 1.5*min(last.box.W, seen.box.W)
		distance := last.box.Centre().Distance(seen.box.Centre())
		if last.pts < seen.pts && alike && distance < least {
			best, least = i, distance
		}
	}
	return best
}
