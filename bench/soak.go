package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"time"
)

// Moment is one lap of a soak.
type Moment struct {
	// Seconds is the time at the lap's end.
	Seconds float64 `json:"seconds"`
	// Dropped is a percentage. Delay is that of the 99th percentile in ms, or 0 if no frame came.
	Dropped float64 `json:"dropped"`
	Delay   float64 `json:"delay"`
	Cores   float64 `json:"cores"`
	// Memory is in MB.
	Memory      float64 `json:"memory"`
	Descriptors float64 `json:"descriptors"`
	Goroutines  float64 `json:"goroutines"`
}

// Soak runs so many cameras once and for long, in up to 20 laps, which stand for runs in the report.
// It is a failure if the whole is beyond the budget of drops, or the median lap beyond that of delay.
func (l Load) Soak(ctx context.Context, report *Report, cameras int, length time.Duration, budget Budget) error {
	c := report.newCase("soak of %s, cameras: %d, %s", length, cameras, l.describe(l.Scene, l.source("", "")))
	count := min(int(length/time.Second), 20)
	return l.withRig(ctx, func(r *rig) error {
		laps, err := r.run(ctx, l.alike(cameras), count, length/time.Duration(count))
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		var whole trial
		for i, t := range laps {
			l.record(c, t)
			c.Timeline = append(c.Timeline, t.moment(i))
			whole.frames += t.frames
			whole.wanted += t.wanted
		}
		c.add("dropped in all", "%", whole.dropped())
		settled := c.Timeline[count/2:]
		c.add("growth of memory", "MB an hour", trend(settled, func(m Moment) float64 { return m.Memory }))
		c.add("growth of descriptors", "an hour", trend(settled, func(m Moment) float64 { return m.Descriptors }))
		c.add("growth of goroutines", "an hour", trend(settled, func(m Moment) float64 { return m.Goroutines }))
		c.add("growth of delay", "ms an hour", trend(settled, func(m Moment) float64 { return m.Delay }))
		for _, breach := range budget.breaches(whole.dropped(), c.median(delayName)) {
			report.fail(c, breach)
		}
		return nil
	})
}

func (t *trial) moment(lap int) Moment {
	m := Moment{
		Seconds:     float64(lap+1) * t.seconds,
		Dropped:     t.dropped(),
		Cores:       t.cores(),
		Memory:      t.usage.Memory / 1e6,
		Descriptors: t.usage.Descriptors,
		Goroutines:  t.usage.Goroutines,
	}
	if !math.IsNaN(t.delay.p99) {
		m.Delay = t.delay.p99
	}
	return m
}

// trend returns how much a value grows in an hour. It is the median slope between any two moments
// (Theil and Sen's), which a few spikes do not move.
func trend(moments []Moment, value func(Moment) float64) float64 {
	var slopes []float64
	for i, late := range moments {
		for _, early := range moments[:i] {
			slopes = append(slopes, 3600*(value(late)-value(early))/(late.Seconds-early.Seconds))
		}
	}
	return quantile(slopes, 0.5)
}

func writeTimeline(table io.Writer, moments []Moment) {
	if len(moments) > 0 {
		fmt.Fprint(table, "\n  after\tdropped\t99th percentile delay\tcores\tmemory\tdescriptors\tgoroutines\n")
	}
	for _, m := range moments {
		fmt.Fprintf(table, "  %s\t%.1f%%\t%.0f ms\t%.2f\t%.0f MB\t%.0f\t%.0f\n", time.Duration(m.Seconds)*time.Second,
			m.Dropped, m.Delay, m.Cores, m.Memory, m.Descriptors, m.Goroutines)
	}
}
