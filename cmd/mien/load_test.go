package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// hd is 720p at 15 frames a second and 2 Mbit/s, with a key frame each second, as a camera sends it.
func hd(b *testing.B) string {
	return excerpt(b, "hd.mkv", "10", "-preset", "veryfast", "-s", "1280x720", "-r", "15", "-g", "15", "-bf", "0", "-b:v", "2M")
}

// sameCamera returns a topology's sources, c0 and on, which all read one URL.
func sameCamera(url string, cameras int) (sources string) {
	for i := range cameras {
		sources += fmt.Sprintf("\n  - {name: c%d, url: %q}", i, url)
	}
	return sources
}

// BenchmarkCameras reads one real RTSP stream as so many cameras, for half a minute. Four are a light
// load on two cores; the larger number is about three times what they carry.
func BenchmarkCameras(b *testing.B) {
	for _, cameras := range []int{4, 16, 52} {
		b.Run(strconv.Itoa(cameras), func(b *testing.B) {
			s := newStudio(b)
			s.film("open", hd(b))
			w := newPipeline(b, "sources:%s", sameCamera(s.url("open"), cameras)).watch()
			time.Sleep(15 * time.Second)
			half := scrape(b, w.http)
			time.Sleep(15 * time.Second)
			end := scrape(b, w.http)
			reportDelay(b, end)
			b.ReportMetric(half["process_resident_memory_bytes"]/1e6, "MB-at-15s")
			b.ReportMetric(end["process_resident_memory_bytes"]/1e6, "MB-at-30s")

			received, dropped, least, most := 0, 0, 1<<30, 0
			for _, n := range tallies(b, w.stop().stderr.String()) {
				received, dropped, least, most = received+n[0], dropped+n[3], min(least, n[1]), max(most, n[1])
			}
			b.ReportMetric(float64(received), "received")
			b.ReportMetric(float64(dropped), "dropped")
			b.ReportMetric(float64(least), "least-analysed")
			b.ReportMetric(float64(most), "most-analysed")
		})
	}
}

// reportDelay gives the bounds of the delay histogram's first buckets that hold 99% and all of the frames.
func reportDelay(b *testing.B, metrics map[string]float64) {
	bucket, within := regexp.MustCompile(`^mien_camera_delay_seconds_bucket.*le="(.*)"`), map[float64]float64{}
	all := 0.0
	for name, count := range metrics {
		if match := bucket.FindStringSubmatch(name); match != nil {
			bound, err := strconv.ParseFloat(match[1], 64)
			require.NoError(b, err)
			within[bound] += count
		} else if strings.HasPrefix(name, "mien_camera_delay_seconds_count") {
			all += count
		}
	}
	for unit, share := range map[string]float64{"p99-under-ms": 0.99, "all-under-ms": 1} {
		bounds := slices.Sorted(maps.Keys(within))
		b.ReportMetric(1000*bounds[slices.IndexFunc(bounds, func(bound float64) bool { return within[bound] >= share*all })], unit)
	}
}

// BenchmarkMemory gives the peak memory for a 720p clip, and for one ten times as long.
func BenchmarkMemory(b *testing.B) {
	for _, repeats := range []int{3, 30} {
		b.Run(fmt.Sprint(433*repeats, "-frames"), func(b *testing.B) {
			clip := kit.FFmpeg(b, "long.mp4", "-stream_loop", strconv.Itoa(repeats-1), "-i", kit.Data(b, "videos/one-face-720p.mp4"), "-an", "-c", "copy")
			b.ReportMetric(peakMemory(b, 0, "run", clip, "-o", b.TempDir()), "peak-MB")
		})
	}
}
