package temporal

import (
	"math"
	"time"

	"mien/codecs"
)

// period is the stretch of time that a stream's current windows cover. A file's periods start at multiples of
// their length in pts, and a camera's at multiples on the clock.
type period struct {
	// start and end are on the scale of pts.
	start, end float64
	// time and until are a camera's start and end on the clock, in microseconds.
	time, until int64
}

// periodOf returns the period that a frame lies in. It starts at the pts earliest or later.
func periodOf(f *codecs.Frame, length time.Duration, earliest float64) period {
	seconds := length.Seconds()
	if f.Time == 0 {
		start := math.Floor(f.PTS/seconds) * seconds
		return period{start: max(start, earliest), end: start + seconds}
	}
	late := f.Time % length.Microseconds()
	start := f.PTS - float64(late)/1e6
	return period{start: max(start, earliest), end: start + seconds, time: f.Time - late, until: f.Time - late + length.Microseconds()}
}

// endBefore returns the period's end if a frame lies after it. last is the pts of the frame before.
func (p period) endBefore(f *codecs.Frame, last float64) (end float64, ended bool) {
	if f.Time == 0 {
		return p.end, f.PTS >= p.end
	}
	// Frames arrive unevenly, so the clock and pts agree only roughly on which of them comes first.
	end = min(max(p.end, math.Nextafter(last, math.Inf(1))), f.PTS)
	return end, f.Time >= p.until || f.Time < p.time // The clock may be set back.
}
