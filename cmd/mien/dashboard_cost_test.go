package main

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/topology/link"
)

// BenchmarkSiteCost measures what rules, zones and an open dashboard add to a run, by CPU time for each frame. A plain
// run and a full one read the same cameras at the same time, and the full one, which shows pictures, has a page
// open for the second half of the time. The figures hold only where no frame is dropped.
func BenchmarkSiteCost(b *testing.B) {
	const half = 30 * time.Second
	const zones = ", zones: {ignore: [[[0, 0], [0.1, 0], [0.1, 0.2]]], " +
		"areas: {till: [[0.3, 0], [1, 0], [1, 1], [0.3, 1]], door: [[0, 0], [0.3, 0], [0.3, 1], [0, 1]]}}"
	const rules = `pictures: true
rules:
  - {name: queue, zone: till, when: "people >= 1", for: 2s}
  - {name: upset, zone: door, when: "valence < -0.3 && attention > 0.5", for: 5s}
  - {name: blind, when: "!up", for: 1m}
`
	for _, cameras := range []int{1, 4} {
		b.Run(strconv.Itoa(cameras), func(b *testing.B) {
			s := newStudio(b)
			s.film("open", hd(b))
			run := func(top, each string) *watch {
				top += "sources:"
				for i := range cameras {
					top += fmt.Sprintf("\n  - {name: c%d, url: %q%s}", i, s.url("open"), each)
				}
				return newPipeline(b, "%s", top).watch()
			}
			plain, full := run("", ""), run(rules, zones)
			plain.flows("c0", 45)
			full.flows("c0", 45)
			compare := func(name string, meanwhile func()) {
				plainCost, fullCost := plain.meter(cameras), full.meter(cameras)
				meanwhile()
				without, with := plainCost(), fullCost()
				b.ReportMetric(1000*without, "plain-ms/frame-"+name)
				b.ReportMetric(100*(with-without)/with, "%-"+name)
			}
			compare("closed", func() { time.Sleep(half) })
			compare("open", func() {
				for range half / time.Second { // as the page does
					next := time.Now().Add(time.Second)
					get(full.http, "/state?camera=c0")
					require.NotEmpty(b, full.scene("c0").Picture)
					link.Sleep(b.Context(), time.Until(next))
				}
			})
			b.ReportMetric(plain.frames("dropped", "c0")+full.frames("dropped", "c0"), "dropped")
		})
	}
}

// meter returns a function that gives the CPU seconds for each frame that has been analysed since.
func (w *watch) meter(cameras int) func() float64 {
	read := func() (seconds, frames float64) {
		metrics := scrape(w.t, w.http)
		for i := range cameras {
			frames += metrics[fmt.Sprintf(`mien_camera_frames_analysed_total{camera="c%d"}`, i)]
		}
		return metrics["process_cpu_seconds_total"], frames
	}
	secondsBefore, framesBefore := read()
	return func() float64 {
		seconds, frames := read()
		return (seconds - secondsBefore) / (frames - framesBefore)
	}
}
