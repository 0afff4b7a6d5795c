package bench

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"mien/bench/scene"
	"mien/topology/spec"
)

const (
	// fullest is the share of a site's cores that its cameras should take. The rest is for bursts.
	fullest = 0.7
	// mostAtOnce bounds the cameras of a sample, and so its memory.
	mostAtOnce = 256
)

// kind is the cameras of a site that cost about the same: they send one scene, and analyse it alike.
type kind struct {
	cameras []simulated
	// cores is what one takes by itself.
	cores float64
}

// site is all the cameras of a topology.
type site []*kind

func newSite(sources []spec.Source, sceneOf func(name string) scene.Scene) (s site) {
	for _, source := range sources {
		c := simulated{sceneOf(source.Name), source}
		i := slices.IndexFunc(s, func(k *kind) bool {
			first := k.cameras[0]
			return first.scene == c.scene && first.analysed() == c.analysed() && first.source.MinFace == source.MinFace
		})
		if i < 0 {
			i = len(s)
			s = append(s, new(kind))
		}
		s[i].cameras = append(s[i].cameras, c)
	}
	return s
}

func (s site) cameras() (all []simulated) {
	for _, k := range s {
		all = append(all, k.cameras...)
	}
	return all
}

// cores adds up what the cameras take by themselves.
func (s site) cores() (sum float64) {
	for _, k := range s {
		sum += float64(len(k.cameras)) * k.cores
	}
	return sum
}

// pixels adds up the sizes of the cameras' frames, with which memory grows.
func (s site) pixels() (sum float64) {
	for _, c := range s.cameras() {
		sum += float64(c.scene.Width * c.scene.Height)
	}
	return sum
}

// sample returns the largest even share of the site that fits in so many cores, with a camera of each kind at least.
func (s site) sample(cores float64) site {
	for divisor := 1; ; divisor++ {
		var part site
		for _, k := range s {
			part = append(part, &kind{k.cameras[:(len(k.cameras)+divisor-1)/divisor], k.cores})
		}
		if n := len(part.cameras()); n == len(s) || part.cores() <= cores && n <= mostAtOnce {
			return part
		}
	}
}

// Site finds the cores and the memory that the topology's cameras need in one process. It measures one
// camera of each kind, and then as large a sample of the site as this machine carries, which it scales up.
func (l Load) Site(ctx context.Context, report *Report, sceneOf func(name string) scene.Scene) error {
	sources, _ := l.Spec.Split()
	whole := newSite(sources, sceneOf)
	// Memory is slow to come back, so the smallest frames go first.
	slices.SortStableFunc(whole, func(a, b *kind) int {
		x, y := a.cameras[0].scene, b.cameras[0].scene
		return x.Width*x.Height - y.Width*y.Height
	})
	return l.withRig(ctx, func(r *rig) error {
		var lone float64 // the memory with the first camera alone
		for i, k := range whole {
			t, err := r.try(ctx, k.cameras[:1])
			if err != nil {
				return err
			}
			if i == 0 {
				lone = t.usage.Memory
			}
			k.cores = t.cores()
			c := report.newCase("cameras: %d, %s", len(k.cameras), l.describe(k.cameras[0].scene, k.cameras[0].source))
			c.add("CPU for one", "cores", k.cores)
			c.add(droppedName, "%", t.dropped())
		}

		sample := whole.sample(fullest * float64(runtime.GOMAXPROCS(0)))
		measured := report.newCase("%d of the site's %d cameras at once", len(sample.cameras()), len(sources))
		needs := report.newCase("what the site needs, with %.0f%% of its cores spare", 100*(1-fullest))
		for range l.Runs {
			t, err := r.try(ctx, sample.cameras())
			if err != nil {
				return err
			}
			l.record(measured, t)
			scale := whole.cores() / sample.cores()
			needs.add("CPU", "cores", scale*t.cores()/fullest)
			needs.add("memory", "MB", whole.memory(sample, lone, t.usage.Memory)/1e6)
		}
		if dropped := measured.median(droppedName); dropped > 1 {
			report.fail(measured, fmt.Sprintf("%.0f%% of the frames were dropped, so the site needs more than this says", dropped))
		}
		return nil
	})
}

// memory returns the site's, from that of its first camera alone and that of a sample. It is NaN if
// the sample is too small to tell.
func (s site) memory(sample site, lone, sampled float64) float64 {
	if sample.pixels() == s.pixels() {
		return sampled
	}
	first := site{{cameras: s[0].cameras[:1]}}.pixels()
	if sample.pixels() == first {
		return math.NaN()
	}
	return sampled + max(sampled-lone, 0)*(s.pixels()-sample.pixels())/(sample.pixels()-first)
}
