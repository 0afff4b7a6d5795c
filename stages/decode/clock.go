package decode

import (
	"math"

	"mien/codecs/video"
)

// longestGap is the most seconds that may be missing from a file whose timestamps can jump. More is taken for a
// join, as FFmpeg takes it.
const longestGap = 10

// clock turns a source's timestamps into seconds from its first frame.
type clock struct {
	// mayJump is set if the timestamps can start anew at a later time, and joins has the pts at which they did.
	mayJump bool
	joins   []float64

	started     bool
	offset, pts float64
}

// read returns the frame's time. Where the stamp is missing, or falls back or jumps as it does between two
// joined recordings, time goes on from the frame before.
func (c *clock) read(f *video.Frame) float64 {
	const rewind = 0.5
	next := 0.0
	if c.started {
		next = c.pts + f.Interval
	}
	if f.Stamped {
		jumps := c.started && c.mayJump && f.Stamp+c.offset > next+longestGap
		if jumps {
			c.joins = append(c.joins, next)
		}
		if !c.started || jumps || f.Stamp+c.offset < c.pts-rewind {
			c.offset = next - f.Stamp
		}
		next = f.Stamp + c.offset
	}
	c.started = true
	c.pts = next
	return microseconds(next)
}

// at returns the time of a frame that is yet to be read.
func (c *clock) at(stamp float64) float64 { return microseconds(stamp + c.offset) }

func microseconds(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }

// sampler picks frames by time: the one nearest to each multiple of 1/fps, or all where fps is 0.
type sampler struct {
	fps float64
	// due counts the multiples that have had their frame.
	due, last float64
}

func (s *sampler) take(pts float64) bool {
	if s.fps == 0 {
		return true
	}
	reach := s.reach(pts, s.last)
	s.last = pts
	if reach < s.due {
		return false
	}
	s.due = reach + 1
	return true
}

// reach returns the last multiple that a frame can serve. It also serves a moment just after it, up to
// halfway to the next frame, which is taken to be as far off as the frame before.
func (s *sampler) reach(pts, before float64) float64 {
	return math.Floor(pts*s.fps + min((pts-before)*s.fps/2, 0.499))
}

// passesOver reports whether a frame will surely not be taken, given any frame that is shown before it.
func (s *sampler) passesOver(pts, earlier float64) bool {
	return s.fps > 0 && s.reach(pts, earlier) <= math.Floor(earlier*s.fps)
}

// liveClock turns a camera's timestamps into times that always rise. It follows the stamps while
// they agree with the frames' arrival, and bridges a jump or a reconnection by the time that passed.
type liveClock struct {
	// Of the last frame. arrival is in microseconds since 1970, and 0 before the first frame.
	pts, stamp float64
	arrival    int64
	stamped    bool
}

// read returns a frame's pts and its time of arrival.
func (c *liveClock) read(stamp float64, stamped bool, arrival int64) (float64, int64) {
	const jump, least = 2, 0.001 // seconds
	if c.arrival != 0 {
		arrival = max(arrival, c.arrival) // B-frames arrive after the frame that follows them.
		passed, step := float64(arrival-c.arrival)/1e6, stamp-c.stamp
		if !stamped || !c.stamped || step < least || math.Abs(step-passed) > jump {
			step = max(passed, least)
		}
		c.pts += step
	}
	c.stamp, c.stamped, c.arrival = stamp, stamped, arrival
	return microseconds(c.pts), arrival
}
