package dashboard

import (
	"time"

	"mien/codecs"
)

const (
	// history is the seconds that are kept.
	history = 300
	// A camera that no worker has reported for silence is read by none.
	silence = 4 * time.Second
	// A camera has stalled once stallFrames have arrived, over stallTime, and none was analysed. A decoder alone
	// may hold back 16.
	stallFrames, stallTime = 20, 4 * time.Second
	// A camera is dropping if it lost more than tolerated of its frames in the last dropSeconds.
	tolerated, dropSeconds = 0.05, 10
	// A camera counts as watched for so long after a page asked for its scene.
	watchTime = 5 * time.Second
)

// camera is what a board knows of one.
type camera struct {
	// zones is nil unless the camera is in this process's topology.
	zones *codecs.Outlines

	health Health
	// added is when the board learnt of the camera, and heard is when a worker last reported it.
	added, heard time.Time
	// progressed is when a report last showed more frames analysed, or the camera not up. wantedThen is its count.
	progressed time.Time
	wantedThen int64

	// seconds is a ring, by the time since 1970.
	seconds [history]second
	// presence and delay are the latest, however slow the camera is.
	presence []codecs.Presence
	delay    time.Duration
	// readings has the faces of the last frame by track, but only while a page has lately watched the camera.
	readings map[int64]reading
	watched  time.Time
}

// second sums up what came within it.
type second struct {
	unix              int64
	analysed, dropped int64
	// delay is the longest. It and means are carried over a second in which a camera that is up sent no frame.
	delay time.Duration
	means codecs.Floats
	// written is set once a frame has come.
	written bool
}

// reading is what the stages after detect made of a face. label is nil unless the face is usable.
type reading struct {
	label  *int
	static bool
}

func newCamera(now time.Time) *camera {
	return &camera{added: now, health: Health{Condition: Condition{State: Connecting, Since: now}}}
}

// at returns a second, to be added to.
func (c *camera) at(now time.Time) *second {
	s := &c.seconds[now.Unix()%history]
	if s.unix != now.Unix() {
		*s = second{unix: now.Unix()}
	}
	return s
}

// past returns the second that began so many seconds before the current one, and whether anything came in it.
func (c *camera) past(now time.Time, ago int64) (second, bool) {
	if s := c.seconds[(now.Unix()-ago)%history]; s.unix == now.Unix()-ago {
		return s, true
	}
	return second{}, false
}

func (c *camera) report(health Health, now time.Time) {
	s := c.at(now)
	if !c.heard.IsZero() {
		s.analysed += max(health.Analysed-c.health.Analysed, 0)
		s.dropped += max(health.Dropped-c.health.Dropped, 0)
	}
	newWorker := c.heard.IsZero() || health.Wanted < c.health.Wanted
	if newWorker || health.Analysed != c.health.Analysed || health.State != Up {
		c.progressed = now
		c.wantedThen = health.Wanted
	}
	c.health = health
	c.heard = now

	const heldUp = 3 // frames that wait, where a camera that is only slow has none
	if health.State != Up || health.Wanted-c.wantedThen >= heldUp {
		s.hold(nil, 0)
	} else {
		s.hold(c.presence, c.delay)
	}
}

// hold gives a second in which no frame has come the values of the last one.
func (s *second) hold(presence []codecs.Presence, delay time.Duration) {
	if !s.written {
		s.means = moodOf(presence)
		s.delay = delay
	}
}

// moodOf returns the means of the whole view, or nil.
func moodOf(presence []codecs.Presence) codecs.Floats {
	if presence == nil {
		return nil
	}
	return presence[0].Means
}

func (c *camera) write(f *codecs.Frame, now time.Time) {
	if f.Presence != nil {
		c.presence = f.Presence
	}
	if !f.Analysed() {
		return
	}
	s := c.at(now)
	if !s.written {
		s.delay = 0
	}
	s.written = true
	s.delay = max(s.delay, now.Sub(f.Arrival()))
	s.means = moodOf(c.presence)
	c.delay = s.delay

	c.readings = nil
	if now.Sub(c.watched) < watchTime {
		c.readings = readingsOf(f)
	}
}

func readingsOf(f *codecs.Frame) map[int64]reading {
	readings := map[int64]reading{}
	for _, face := range f.Faces {
		r := reading{static: face.Static}
		if face.Usable() {
			r.label = face.Smooth
		}
		readings[face.Track] = r
	}
	return readings
}

// silent reports whether no worker reads the camera.
func (c *camera) silent(now time.Time) bool { return now.Sub(c.lastNews()) > silence }

func (c *camera) lastNews() time.Time {
	if c.heard.IsZero() {
		return c.added
	}
	return c.heard
}

func (c *camera) stalled() bool {
	return c.health.Wanted-c.wantedThen >= stallFrames && c.heard.Sub(c.progressed) >= stallTime
}

func (c *camera) dropping(now time.Time) bool {
	var analysed, dropped int64
	for ago := range int64(dropSeconds) {
		s, _ := c.past(now, ago)
		analysed += s.analysed
		dropped += s.dropped
	}
	return float64(dropped) > tolerated*float64(analysed+dropped)
}

// rate returns the frames analysed each second, over a time that is long enough to hold a few of a slow camera's.
func (c *camera) rate(now time.Time) float64 {
	const fewSeconds, fewFrames, longest = 5, 10, 120
	var frames, seconds int64
	known := min(now.Unix()-c.added.Unix()-1, longest)
	for seconds < known && (seconds < fewSeconds || frames < fewFrames) {
		seconds++
		s, _ := c.past(now, seconds)
		frames += s.analysed
	}
	return float64(frames) / float64(max(seconds, 1))
}
