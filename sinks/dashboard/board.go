// Package dashboard is the sink behind the live page: each camera's last minutes, a second at a time.
package dashboard

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mien/codecs"
)

const (
	// history is the seconds that are kept.
	history = 300
	// A camera that no worker has reported for silence is down, and after forget it is dropped.
	silence, forget = 4 * time.Second, time.Minute
)

// Health is what the worker that reads a camera knows of it. The counts are since it took the camera.
type Health struct {
	Name              string
	Up                bool
	Analysed, Dropped int64
}

// Board is safe for concurrent use.
type Board struct {
	name   string
	labels []string
	// stored is set if the rows pass through this process.
	stored bool

	mutex   sync.Mutex
	cameras map[string]*camera
}

type camera struct {
	health Health
	heard  time.Time
	// seconds is a ring, by the time since 1970.
	seconds [history]second
	// window is the last one, which stands in where faces are withheld.
	window codecs.Window
}

// second sums up what came within it.
type second struct {
	Time int64 `json:"time"`
	// Analysed and Dropped are by the reports, and Frames by the rows.
	Analysed int64 `json:"analysed"`
	Dropped  int64 `json:"dropped"`
	Frames   int   `json:"frames"`
	Faces    int   `json:"faces"`
	// Usable counts the faces that are usable and not static.
	Usable   int  `json:"usable"`
	Withheld bool `json:"withheld"`
	// Delay is the longest, in milliseconds.
	Delay int64 `json:"delay"`
	// Sums has each label's probability, summed over the usable faces.
	Sums []float32 `json:"sums"`
}

// New returns the board of a pipeline whose model has these labels.
func New(name string, labels []string, stored bool) *Board {
	return &Board{name: name, labels: labels, stored: stored, cameras: map[string]*camera{}}
}

func (c *camera) at(unix int64) *second {
	s := &c.seconds[unix%history]
	if s.Time != unix {
		*s = second{Time: unix}
	}
	return s
}

// Report takes the health of some cameras. Only those that are reported are shown.
func (b *Board) Report(cameras []Health) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := time.Now()
	for _, health := range cameras {
		c := b.cameras[health.Name]
		if c == nil {
			c = &camera{health: health}
			b.cameras[health.Name] = c
		}
		s := c.at(now.Unix())
		s.Analysed += max(health.Analysed-c.health.Analysed, 0)
		s.Dropped += max(health.Dropped-c.health.Dropped, 0)
		c.health, c.heard = health, now
	}
	maps.DeleteFunc(b.cameras, func(_ string, c *camera) bool { return now.Sub(c.heard) > forget })
}

// Write adds frames to the current second.
func (b *Board) Write(frames []*codecs.Frame) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := time.Now()
	for _, f := range frames {
		c := b.cameras[f.Name]
		if c == nil || !f.Analysed() {
			continue
		}
		s := c.at(now.Unix())
		s.Frames++
		s.Faces += len(f.Faces)
		s.Withheld = f.Withheld
		s.Delay = max(s.Delay, now.Sub(f.Arrival()).Milliseconds())
		for _, face := range f.Faces {
			if face.Usable() && !face.Static {
				s.Usable++
				s.add(face.Probabilities)
			}
		}
		if f.Withheld {
			s.add(c.aggregate(f))
		}
	}
	return nil
}

// aggregate returns the means of the last window, for as long again as that lasted.
func (c *camera) aggregate(f *codecs.Frame) codecs.Floats {
	if f.Window != nil {
		c.window = *f.Window
	}
	if f.PTS > 2*c.window.End-c.window.Start {
		return nil
	}
	return c.window.Means
}

func (s *second) add(probabilities codecs.Floats) {
	s.Sums = append(s.Sums, make([]float32, max(len(probabilities)-len(s.Sums), 0))...)
	for i, p := range probabilities {
		s.Sums[i] += p
	}
}

// view is a camera as the page gets it.
type view struct {
	Name    string   `json:"name"`
	Up      bool     `json:"up"`
	Dropped int64    `json:"dropped"`
	Seconds []second `json:"seconds"`
}

// views has the whole seconds before now: all that are kept for one camera, and a few for the others.
func (b *Board) views(chosen string, now time.Time) []view {
	const few = 3
	b.mutex.Lock()
	defer b.mutex.Unlock()
	views := []view{}
	for name, c := range b.cameras {
		v, length := view{Name: name, Up: c.health.Up && now.Sub(c.heard) < silence, Dropped: c.health.Dropped, Seconds: []second{}}, int64(few)
		if name == chosen {
			length = history - 1
		}
		for unix := now.Unix() - length; unix < now.Unix(); unix++ {
			if s := c.seconds[unix%history]; s.Time == unix {
				s.Sums = slices.Clone(s.Sums)
				v.Seconds = append(v.Seconds, s)
			}
		}
		views = append(views, v)
	}
	slices.SortFunc(views, func(a, b view) int { return strings.Compare(a.Name, b.Name) })
	return views
}
