package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/bench/camera"
	"mien/codecs"
	"mien/sinks"
	"mien/stages/decode"
	"mien/topology"
	"mien/topology/link"
	"mien/topology/spec"
)

var (
	carriedCameras = flag.Int("carried", 0, "the cameras at the peak, so that BenchmarkOverload need not search")
	overloadLength = flag.Duration("measure", 40*time.Second, "how long BenchmarkOverload measures each load")
)

const overloadFPS = 15

// overload has the same footage of one face at 720p, with a key frame each second and with one each 10 s.
type overload struct {
	b              *testing.B
	frequent, rare *camera.Footage
}

// shedding is what became of some cameras' frames.
type shedding struct {
	// perSecond and perCPUSecond count the frames that were analysed.
	perSecond, perCPUSecond float64
	// shares has each camera's percentage of frames analysed, and gaps its longest blindness in seconds.
	shares, gaps []float64
}

// BenchmarkOverload finds the peak of frames a second, and then shows what is left of it under overload, and
// how that is shared among cameras. It takes about eight minutes.
func BenchmarkOverload(b *testing.B) {
	load := func(keyEvery int) *camera.Footage {
		path := excerpt(b, "camera.h264", "10", "-preset", "veryfast", "-s", "1280x720", "-r", strconv.Itoa(overloadFPS),
			"-frames:v", strconv.Itoa(10*overloadFPS), "-g", strconv.Itoa(keyEvery*overloadFPS), "-sc_threshold", "0", "-bf", "0", "-b:v", "2M")
		footage, err := camera.Load(b.Context(), path, overloadFPS)
		require.NoError(b, err)
		b.Cleanup(footage.Close)
		return footage
	}
	o := overload{b, load(1), load(10)}
	atPeak := o.camerasAtPeak()
	for _, c := range []struct{ load, rare float64 }{{1.25, 0.5}, {2, 0.5}, {4, 0}, {4, 0.5}} {
		b.Run(fmt.Sprintf("load=%g/rare-keys=%g", c.load, c.rare), func(b *testing.B) {
			// A shared host's speed drifts, so the peak is measured before and after each load.
			before := o.briefly(atPeak)
			cameras := int(math.Round(c.load * before.perSecond / overloadFPS))
			rare := int(c.rare * float64(cameras))
			got := o.run(cameras, rare, *overloadLength/4, *overloadLength)
			after := o.briefly(atPeak)
			peak := (before.perSecond + after.perSecond) / 2
			peakByCPU := (before.perCPUSecond + after.perCPUSecond) / 2
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peak, "peak-frames/s")
			b.ReportMetric(float64(cameras), "cameras")
			b.ReportMetric(100*got.perSecond/peak, "%-of-peak")
			b.ReportMetric(100*got.perCPUSecond/peakByCPU, "%-of-peak-by-CPU")
			for keys, span := range map[string][2]int{"10s-keys": {0, rare}, "1s-keys": {rare, cameras}} {
				if shares := got.shares[span[0]:span[1]]; len(shares) > 0 {
					b.ReportMetric(slices.Min(shares), keys+"-least-%")
					b.ReportMetric(slices.Max(shares), keys+"-most-%")
					b.ReportMetric(slices.Max(got.gaps[span[0]:span[1]]), keys+"-blind-s")
				}
			}
		})
	}
}

// camerasAtPeak adds cameras until a tenth of the frames are dropped.
func (o overload) camerasAtPeak() int {
	if *carriedCameras > 0 {
		return *carriedCameras
	}
	for cameras := 4; ; cameras += (cameras + 5) / 6 {
		got := o.briefly(cameras)
		o.b.Logf("%d cameras: %.0f frames/s, and %.0f for each CPU second", cameras, got.perSecond, got.perCPUSecond)
		if got.perSecond < 0.9*float64(cameras*overloadFPS) {
			return cameras
		}
	}
}

// briefly is a short run with a key frame each second.
func (o overload) briefly(cameras int) shedding {
	return o.run(cameras, 0, *overloadLength/20, *overloadLength/4)
}

// run analyses cameras within this process. The first few have the rare key frames, spread over their 10 s.
func (o overload) run(cameras, rare int, warmUp, length time.Duration) shedding {
	options := topology.Options{Stages: topology.Stages(), Log: slog.New(slog.DiscardHandler)}
	options.Ended = func(string, codecs.Outcome) {}
	options.Progress = func(int, int) {}
	options.Simulated = map[string]decode.Connect{}
	sources := ""
	for i := range cameras {
		sources += fmt.Sprintf("\n  - {name: '%d', url: 'rtsp://simulated/%[1]d'}", i)
		options.Simulated[strconv.Itoa(i)] = o.frequent.New(i).Connect
		if i < rare {
			options.Simulated[strconv.Itoa(i)] = func(ctx context.Context) (decode.Connection, error) {
				link.Sleep(ctx, 10*time.Second*time.Duration(i)/time.Duration(rare))
				return o.rare.New(i).Connect(ctx)
			}
		}
	}
	s, err := spec.Load(newPipeline(o.b, "sources:%s", sources).file)
	require.NoError(o.b, err)
	options.Plan, err = s.Stages.Plan()
	require.NoError(o.b, err)

	from := time.Now().Add(2*time.Second + warmUp) // The cameras start within 2 s.
	end := from.Add(length)
	got := shedding{shares: make([]float64, cameras), gaps: make([]float64, cameras)}
	last := slices.Repeat([]time.Time{from}, cameras)
	options.Sinks = []sinks.Sink{sinks.Func(func(frames []*codecs.Frame) error {
		for _, f := range frames {
			if i, _ := strconv.Atoi(f.Name); f.Analysed() && f.Arrival().After(from) && f.Arrival().Before(end) {
				got.perSecond += 1 / length.Seconds()
				got.shares[i] += 100 / length.Seconds() / overloadFPS
				got.gaps[i] = max(got.gaps[i], f.Arrival().Sub(last[i]).Seconds())
				last[i] = f.Arrival()
			}
		}
		return nil
	})}
	cpu := make(chan float64, 2)
	time.AfterFunc(time.Until(from), func() { cpu <- cpuSeconds() })
	time.AfterFunc(time.Until(end), func() { cpu <- cpuSeconds() })
	options.Duration = time.Until(end) + time.Second
	require.NoError(o.b, topology.Run(o.b.Context(), s, options))
	before, after := <-cpu, <-cpu
	got.perCPUSecond = got.perSecond * length.Seconds() / (after - before)
	for i := range last {
		got.gaps[i] = max(got.gaps[i], end.Sub(last[i]).Seconds())
	}
	return got
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong call.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
