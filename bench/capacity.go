package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"mien/topology"
)

// Budget is what a pipeline must keep within, to count as carrying its cameras.
type Budget struct {
	// Delay is that of the 99th percentile, or 0 for any. Dropped is a percentage of the frames.
	Delay   time.Duration
	Dropped float64
	// Most ends the search.
	Most int
}

// breaches says how a percentage of drops and a delay in milliseconds go beyond the budget.
func (b Budget) breaches(dropped, delay float64) (all []string) {
	if dropped > b.Dropped {
		all = append(all, fmt.Sprintf("%.1f%% of the frames were dropped, and --dropped allows %g%%", dropped, b.Dropped))
	}
	if b.Delay > 0 && !(delay <= 1000*b.Delay.Seconds()) {
		all = append(all, fmt.Sprintf("the 99th percentile delay was %.0f ms, and --delay allows %s", delay, b.Delay))
	}
	return all
}

func (b Budget) holds(t *trial) bool { return b.breaches(t.dropped(), t.delay.p99) == nil }

// Capacity finds the most cameras that keep within a budget. Each run starts from the last one's answer.
func (l Load) Capacity(ctx context.Context, report *Report, budget Budget) error {
	c := report.newCase("capacity within %s and %g%% dropped: %s", budget.Delay, budget.Dropped, l.describe(l.Scene, l.source("", "")))
	return l.withRig(ctx, func(r *rig) (err error) {
		for run, carried := 0, 1; run < l.Runs; run++ {
			trials := map[int]*trial{}
			carried, err = search(max(carried, 1), budget.Most, func(cameras int) (holds bool, err error) {
				trials[cameras], err = r.try(ctx, l.alike(cameras))
				return err == nil && budget.holds(trials[cameras]), err
			})
			if err != nil {
				return err
			}
			if c.add("carried", "cameras", float64(carried)); carried > 0 {
				l.record(c, trials[carried])
			}
			if c.Bottleneck = "none up to the most cameras that were tried"; carried < budget.Most {
				c.Bottleneck = busiest(trials[carried+1].usage)
			}
		}
		return nil
	})
}

func busiest(used usage) string {
	return slices.MaxFunc(topology.Stages(), func(a, b string) int {
		return cmp.Compare(used.Stages[a].Seconds, used.Stages[b].Seconds)
	})
}

// search returns the largest number up to most that holds, or 0. It moves from a guess in steps that
// double, and then halves what is left. It has always tried its answer, and the number after.
func search(guess, most int, holds func(int) (bool, error)) (int, error) {
	good, bad := 0, most+1
	for n, step := min(guess, most), 1; bad-good > 1; step *= 2 {
		ok, err := holds(n)
		if err != nil {
			return 0, err
		}
		if ok {
			good, n = n, min(n+step, most)
		} else {
			bad, n = n, max(n-step, 1)
		}
		if good > 0 && bad <= most {
			n = (good + bad) / 2
		}
	}
	return good, nil
}
