package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"time"

	"mien/codecs"
	"mien/sinks"
	"mien/stages/decode"
	"mien/topology"
	"mien/topology/spec"
)

// Files measures each clip in one process, start-up included, beside decoding alone. With no clip it
// takes the scene, looped to 1,000 frames or more.
func (b Bench) Files(ctx context.Context, report *Report, clips []string) error {
	for _, clip := range clips {
		if err := b.file(ctx, report.newCase("%s", clip), clip); err != nil {
			return err
		}
	}
	if len(clips) > 0 {
		return nil
	}
	return b.film(ctx, b.Scene, func(path string) error {
		frames, err := decode.CountFrames(ctx, path)
		once, readErr := os.ReadFile(path)
		if err := cmp.Or(err, readErr); err != nil {
			return err
		}
		var looped []byte
		for range int(math.Ceil(1000 / float64(frames))) {
			looped = append(looped, once...)
		}
		if err := os.WriteFile(path, looped, 0o600); err != nil {
			return err
		}
		return b.file(ctx, report.newCase("a file of %s", describe(b.Scene, b.source("", ""))), path)
	})
}

func (b Bench) file(ctx context.Context, c *Case, path string) error {
	for run := range b.Runs {
		b.Log.Info("measuring", "case", c.Name, "run", run+1)
		alone, err := decodingRate(ctx, path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if run == 0 {
			// A process's first run takes a tenth more CPU time, which would pass for noise.
			const warmUp = 3 * time.Second // of the clip
			if err := b.analyse(ctx, new(Case), path, warmUp, alone); err != nil {
				return err
			}
		}
		if err := b.analyse(ctx, c, path, 0, alone); err != nil {
			return err
		}
	}
	return nil
}

// decodingRate returns the frames a second that all cores decode.
func decodingRate(ctx context.Context, path string) (float64, error) {
	start := time.Now()
	frames, err := decode.CountFrames(ctx, path)
	return float64(frames) / time.Since(start).Seconds(), err
}

// counter is a sink that counts.
type counter struct{ frames, faces float64 }

func (c *counter) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		if f.Analysed() {
			c.frames++
			c.faces += float64(len(f.Faces))
		}
	}
	return nil
}

// analyse makes one run, of so much of a clip or with 0 of all.
func (b Bench) analyse(ctx context.Context, c *Case, path string, length time.Duration, alone float64) error {
	p, err := b.newPipeline([]spec.Source{b.source(path, path)})
	if err != nil {
		return err
	}
	defer p.remove()
	var count counter
	p.spec.NATS = ""
	p.options.Duration = length
	p.options.Stages = topology.Stages()
	p.options.Sinks = []sinks.Sink{sinks.Func(count.Write)}
	before, beforeErr := usageOf(p.options.Metrics)
	start := time.Now()
	err = p.run(ctx)
	seconds := time.Since(start).Seconds()
	after, afterErr := usageOf(p.options.Metrics)
	if err := cmp.Or(ctx.Err(), err, beforeErr, afterErr); err != nil {
		return err
	}
	c.add("analysis", "frames/s", count.frames/seconds)
	c.add("decoding alone", "frames/s", alone)
	c.add("faces", "a frame", count.faces/count.frames)
	used := after.plus(-1, before)
	c.add("CPU", costUnit, 1000*used.CPU/count.frames)
	c.add(othersName, "% of the machine", used.others(seconds))
	c.addBatches(used)
	c.addShares(used)
	return nil
}
