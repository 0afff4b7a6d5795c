// Package dashboard is the sink behind the live page: what is wrong with a pipeline, what each camera sees, and its
// last minutes.
package dashboard

import (
	"context"
	"maps"
	"sync"
	"time"

	"mien/codecs"
)

// Pipeline is what a board knows of the pipeline that it shows.
type Pipeline struct {
	Name string
	// Timezone is that of the times on the page. If it is empty, the browser's is.
	Timezone string
	// Labels are the model's, and Stages are all that need a worker.
	Labels, Stages []string
	Privacy        Privacy
	// Look returns a camera's next frame, from whichever worker reads the camera. It fails if none comes soon.
	Look func(ctx context.Context, camera string) (codecs.Scene, error)
	// Cluster is nil where one process runs every stage.
	Cluster func() Cluster
}

// Privacy says what the page may show of a frame: the boxes of single faces, and the picture.
type Privacy struct {
	Faces    bool `json:"faces"`
	Pictures bool `json:"pictures"`
}

// Health is what the worker that reads a camera knows of it. The counts are since it took the camera.
type Health struct {
	Name string
	Condition
	// Wanted counts the frames that arrived and were not skipped: those analysed, dropped or still on their way.
	Wanted, Analysed, Dropped int64
}

// Board is safe for concurrent use.
type Board struct {
	pipeline Pipeline

	mutex   sync.Mutex
	cameras map[string]*camera
	// storing is set while the rows pass through this process.
	storing bool
	// outage is when the broker was last found out of reach.
	outage time.Time
}

// New returns a board with no cameras yet.
func New(pipeline Pipeline) *Board { return &Board{pipeline: pipeline, cameras: map[string]*camera{}} }

// Expect takes the topology's cameras, with their zones. They are shown even if no worker reports them, and any
// other only while one does.
func (b *Board) Expect(zones map[string]codecs.Outlines) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	maps.DeleteFunc(b.cameras, func(name string, _ *camera) bool {
		_, expected := zones[name]
		return !expected
	})
	for name, outlines := range zones {
		b.camera(name).zones = &outlines
	}
}

// camera returns the one with a name, and adds it if it is new. The caller holds the mutex.
func (b *Board) camera(name string) *camera {
	if b.cameras[name] == nil {
		b.cameras[name] = newCamera(time.Now())
	}
	return b.cameras[name]
}

// Report takes the health of some cameras.
func (b *Board) Report(cameras []Health) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := time.Now()
	for _, health := range cameras {
		b.camera(health.Name).report(health, now)
	}
}

// SetStoring says whether the process has the sinks, and so calls Write.
func (b *Board) SetStoring(storing bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.storing = storing
}

// Write adds frames to the current second.
func (b *Board) Write(frames []*codecs.Frame) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now := time.Now()
	for _, f := range frames {
		if c := b.cameras[f.Name]; c != nil {
			c.write(f, now)
		}
	}
	return nil
}

// scene returns a camera's next frame, or only its zones if none comes. known is false if there is no such camera.
func (b *Board) scene(ctx context.Context, name string) (scene codecs.Scene, known bool) {
	b.mutex.Lock()
	c := b.cameras[name]
	up := c != nil && c.health.State == Up
	if up {
		c.watched = time.Now()
	}
	if c != nil && c.zones != nil {
		scene.Zones = *c.zones
	}
	b.mutex.Unlock()
	if !up {
		return scene, c != nil
	}
	seen, err := b.pipeline.Look(ctx, name)
	if err != nil {
		return scene, true
	}

	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i := range seen.Faces {
		face := &seen.Faces[i]
		reading, read := c.readings[face.Track]
		face.Static = reading.static
		if read && reading.label != nil && *reading.label < len(b.pipeline.Labels) {
			face.Expression = b.pipeline.Labels[*reading.label]
		}
	}
	return seen, true
}
