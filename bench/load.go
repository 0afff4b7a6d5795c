package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mien/bench/scene"
	"mien/stages/infer"
	"mien/topology/spec"
)

// Load says how to load a pipeline with simulated cameras.
type Load struct {
	Bench
	// Duration is how long each run is measured, after a warm-up.
	Duration time.Duration
	// RTSP is the HOST:PORT at which the cameras are served. Without it, they are within the process.
	RTSP string
	// Faults is the time from one camera's fault to the next one's, or 0 for none.
	Faults time.Duration
}

// simulated is a camera to simulate: what it sends, and the settings of its source.
type simulated struct {
	scene  scene.Scene
	source spec.Source
}

// analysed returns the frames of each second that the source asks for.
func (s simulated) analysed() float64 {
	if s.source.FPS > 0 {
		return min(s.source.FPS, float64(s.scene.FPS))
	}
	return float64(s.scene.FPS)
}

// alike returns so many cameras with the scene, and with the settings of the first source.
func (b Bench) alike(cameras int) []simulated {
	return slices.Repeat([]simulated{{b.Scene, b.source("", "")}}, cameras)
}

// The figures that a budget limits.
const (
	droppedName = "dropped"
	delayName   = "99th percentile delay"
)

// Cameras measures so many. It is a failure if the median run is beyond the budget.
func (l Load) Cameras(ctx context.Context, report *Report, cameras int, budget Budget) error {
	c := report.newCase("cameras: %d, %s", cameras, l.describe(l.Scene, l.source("", "")))
	return l.withRig(ctx, func(r *rig) error {
		for range l.Runs {
			t, err := r.try(ctx, l.alike(cameras))
			if err != nil {
				return err
			}
			l.record(c, t)
		}
		report.judge(c, budget)
		return nil
	})
}

func (r *Report) judge(c *Case, budget Budget) {
	for _, breach := range budget.breaches(c.median(droppedName), c.median(delayName)) {
		r.fail(c, breach)
	}
}

// describe names a scene, and how much of it a source analyses.
func describe(s scene.Scene, source spec.Source) string {
	text := s.String()
	if analysed := (simulated{s, source}).analysed(); analysed < float64(s.FPS) {
		text += fmt.Sprintf(", analysed at %g frames/s", analysed)
	}
	if source.MinFace > 0 {
		text += fmt.Sprintf(", min_face %g", source.MinFace)
	}
	return text
}

func (l Load) describe(s scene.Scene, source spec.Source) string {
	if l.RTSP == "" {
		return describe(s, source) + ", in process"
	}
	return describe(s, source) + ", over RTSP"
}

func (l Load) record(c *Case, t *trial) {
	c.add("analysed", "frames/s", t.frames/t.seconds)
	c.add("faces", "a frame", t.faces/t.frames)
	c.add(droppedName, "%", t.dropped())
	c.add("median delay", "ms", t.delay.median)
	c.add(delayName, "ms", t.delay.p99)
	c.add("longest delay", "ms", t.delay.longest)
	c.add("CPU", "cores", t.cores())
	c.add("CPU time", costUnit, 1000*t.usage.CPU/t.frames)
	c.add(othersName, "% of the machine", t.usage.others(t.seconds))
	c.add("memory", "MB", t.usage.Memory/1e6)
	c.add("tables", "GB a day", t.bytes*t.frames/t.seconds*86400/1e9)
	inferred := t.usage.Stages[infer.Declaration.Name]
	full := spec.SettingsOf[infer.Settings](&l.Spec.Stages).Sizing().Faces
	c.add("infer's batches", "% full", min(100*inferred.Faces/inferred.Batches/float64(full), 100))
	c.addBatches(t.usage)
	c.addShares(t.usage)
}
