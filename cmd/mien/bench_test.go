package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/bench"
	kit "mien/internal/testkit"
)

// measured runs mien bench, and returns the report with the medians of its last case.
func measured(t testing.TB, args ...string) (report bench.Report, medians map[string]float64) {
	return measuredWith(t, 0, args...)
}

// measuredWith is measured for a run that ends with this status.
func measuredWith(t testing.TB, status int, args ...string) (report bench.Report, medians map[string]float64) {
	run := mien(t, status, append([]string{"bench"}, append(args, "--json")...)...)
	require.NoError(t, json.Unmarshal([]byte(run.stdout.String()), &report))
	medians = map[string]float64{}
	for _, f := range report.Cases[len(report.Cases)-1].Figures {
		medians[f.Name] = f.Median
	}
	return report, medians
}

func light(args ...string) []string {
	return append(args, "--size", "320x180", "--fps", "5", "--runs", "1", "--duration", "1s")
}

func TestBenchOnAFile(t *testing.T) {
	clip := excerpt(t, "a.mp4", "1")
	report, got := measured(t, "file", clip, "--runs", "2")
	require.Positive(t, report.Hardware.Cores)
	require.Len(t, report.Cases[0].Figures[0].Runs, 2)
	require.Equal(t, 1.0, got["faces"])
	require.Positive(t, got["decoding alone"]*got["analysis"]*got["time in detect"])
	require.Regexp(t, `(?s)cores of .*analysis +[\d.]+ frames/s +[\d.]+ to [\d.]+ in 3 runs`, mien(t, 0, "bench", "file", clip).stdout.String())
	require.Contains(t, mien(t, 1, "bench", "file", "absent.mp4").stderr.String(), "absent.mp4: no such file")
}

func TestBenchUnderLoad(t *testing.T) {
	for faces, args := range map[float64][]string{3: {"--faces", "3"}, 1: {"--rtsp", "--codec", "h265", "--clip", excerpt(t, "a.mp4", "1")}} {
		_, got := measured(t, light(append([]string{"load", "--cameras", "2", "--dropped", "100"}, args...)...)...)
		require.Equal(t, faces, got["faces"])
		require.InDelta(t, 10, got["analysed"]+got["dropped"]/10, 0.01, "each frame that was due is analysed or dropped")
		require.Positive(t, got["median delay"])
		require.GreaterOrEqual(t, got["longest delay"], got["median delay"])
		require.Positive(t, got["memory"]*got["tables"])
	}
}

func TestBenchFailsOnAFrameThatTakesLongerThanInTheBaseline(t *testing.T) {
	clip := excerpt(t, "a.mp4", "0.5")
	baseline := func(ms float64) string {
		cost := &bench.Figure{Unit: "ms a frame", Runs: []float64{ms, ms, ms}}
		text, err := json.Marshal(bench.Report{Cases: []*bench.Case{{Name: clip, Figures: []*bench.Figure{cost}}}})
		require.NoError(t, err)
		return kit.Write(t, filepath.Join(t.TempDir(), "before.json"), string(text))
	}
	report, _ := measuredWith(t, 1, "file", clip, "--baseline", baseline(0.0001), "--tolerance", "20%")
	require.Contains(t, report.Failures[0], "more CPU time than in the baseline, and --tolerance allows 20%")
	require.Contains(t, mien(t, 0, "bench", "file", clip, "--baseline", baseline(1e6)).stdout.String(), "within the tolerance")
}

func TestBenchSoakWithFaultsFailsOnItsDrops(t *testing.T) {
	report, got := measuredWith(t, 1, "load", "--size", "320x180", "--fps", "5", "--cameras", "2", "--soak", "4s", "--faults", "2s")
	require.Contains(t, report.Failures[0], "of the frames were dropped, and --dropped allows 1%")
	require.Contains(t, got, "growth of memory")
	require.Len(t, report.Cases[0].Timeline, 4)
	for _, moment := range report.Cases[0].Timeline {
		require.Positive(t, moment.Memory*moment.Descriptors*moment.Goroutines)
	}
}

func TestBenchOfASiteSaysWhatItMeasured(t *testing.T) {
	p := newPipeline(t, `sources:
  - {name: lobby, url: 'rtsp://user:hunter2@127.0.0.1:1/a', fps: 2}
  - {name: till-1, url: 'rtsp://127.0.0.1:1/b'}
  - {name: till-2, url: 'rtsp://127.0.0.1:1/c'}
token: hunter2hunter2hunter2`)
	call := light("bench", "site", "-f", p.file, "--camera", "till-*,codec=h265,faces=2", "--json")
	run := start(t, call...)
	<-run.done // A busy machine drops frames, which is a failure with a report.
	var report bench.Report
	require.NoError(t, json.Unmarshal([]byte(run.stdout.String()), &report), run.stderr.String())
	require.Contains(t, report.Cases[0].Name, "cameras: 1, 320×180 at 5 frames/s, drawn faces: 1, analysed at 2 frames/s")
	require.Contains(t, report.Cases[1].Name, "cameras: 2, 320×180 at 5 frames/s, H.265, drawn faces: 2, in process")
	require.Equal(t, "cores", report.Cases[3].Figures[0].Unit)
	require.Contains(t, report.Models["expression"], "sha256:")
	require.Subset(t, report.Settings, map[string]string{"--size": "320x180", "sources[0].fps": "2", "stages.infer.device": "cpu"})
	require.NotContains(t, run.stdout.String(), "hunter2")

	for change, message := range map[string]string{"door*": "no camera's name", "lobby,hue=2": "none of size", "lobby,fps=0": "1 to 120"} {
		require.Contains(t, mien(t, 2, append(call, "--camera", change)...).stderr.String(), message)
	}
}

func TestBenchCapacityOfAClusterLeavesItsSinksAlone(t *testing.T) {
	b := newBroker(t, freeAddress(t), "")
	p := newPipeline(t, "nats: nats://%s\nsources: [{url: 'rtsp://127.0.0.1:1/real'}]\nsinks: [{type: parquet, dir: out}, {type: nats}]", b.address)
	worker := start(t, "bench", "worker", "-f", p.file, "--stages", "decode,detect,infer").says("waiting for")
	report, got := measured(t, light("capacity", "-f", p.file, "--stages", "landmarks,describe,temporal,sinks", "--most", "2", "--delay", "1m", "--dropped", "99")...)
	worker.wait(0)
	require.Equal(t, 2.0, got["carried"])
	require.Contains(t, report.Cases[0].Bottleneck, "none")
	require.Positive(t, got["time in detect"], "the worker's time counts")
	require.NoDirExists(t, p.out)
	streams, err := filepath.Glob(filepath.Join(b.store, "jetstream", "*", "streams", "*rows*"))
	require.NoError(t, err)
	require.Empty(t, streams)
}

func TestBenchNamesTheBottleneck(t *testing.T) {
	// With this descriptor and this model's own, describe takes twice as long as infer, and eight times as long as detect.
	p := newPipeline(t, "sources: [{url: 'rtsp://127.0.0.1:1/real'}]\nstages: {describe: {descriptors: [gabor]}, infer: {model: pal}}")
	report, got := measured(t, "capacity", "-f", p.file, "--faces", "9", "--delay", "1ns", "--size", "480x270", "--fps", "5", "--runs", "1", "--duration", "2s")
	require.Zero(t, got["carried"])
	require.Equal(t, "describe", report.Cases[0].Bottleneck)
}

func TestBenchOfModelsAndWrongCalls(t *testing.T) {
	report, got := measured(t, "models", "lbp-svm", "--batches", "1,4", "--runs", "1")
	require.Equal(t, "rate at 4", report.Cases[3].Figures[3].Name)
	require.Positive(t, got["gabor"])
	for message, args := range map[string][]string{
		"1280x720":     {"load", "--size", "hd"},
		"even sides":   {"file", "--size", "641x360"},
		"1s to 1h":     {"load", "--duration", "0s"},
		"h264 or h265": {"load", "--codec", "vp9"},
		"key frames":   {"load", "--keyframes", "1m"},
		"bit rate":     {"load", "--bitrate", "NaN"},
		"4s to 168h":   {"load", "--soak", "1s"},
		"has cameras":  {"site"},
		"percentage":   {"file", "--tolerance", "much"},
		"--runs 3":     {"file", "--baseline", "absent.json", "--runs", "2"},
		"not a report": {"file", "--baseline", kit.Root("go.mod")},
		"needs nats":   {"worker"},
		"1 to 1024":    {"models", "--batches", "0"},
		"more than 0":  {"capacity", "--delay", "0s"},
	} {
		require.Contains(t, mien(t, 2, append([]string{"bench"}, args...)...).stderr.String(), message)
	}
}

// BenchmarkWorkers gives the rate on a 720p clip in one process, and with each stage in a process of its
// own, decode and detect together. For those it also gives what they send to the broker, over all hops.
func BenchmarkWorkers(b *testing.B) {
	const frames = 5 * 433
	clip := kit.FFmpeg(b, "long.mp4", "-stream_loop", "4", "-i", kit.Data(b, "videos/one-face-720p.mp4"), "-an", "-c", "copy")
	rate := func(b *testing.B) { b.ReportMetric(frames/b.Elapsed().Seconds(), "frames/s") }
	b.Run("one", func(b *testing.B) {
		analyse(b, clip)
		rate(b)
	})
	b.Run(fmt.Sprint(len(groups)), func(b *testing.B) {
		monitor := freeAddress(b)
		broker := newBroker(b, freeAddress(b), "http: "+monitor)
		p := filePipeline(b, broker.address, clip).start(groups[1:]...)
		for _, worker := range p.workers {
			worker.says("joined")
		}
		b.ResetTimer()
		p.start(ingest).workers[ingest].wait(0)
		rate(b)
		faces := kit.Rows(b, p.finish(), "faces")
		b.ReportMetric(bytesReceived(b, monitor)/1000/float64(len(faces)), "kB/face")
	})
}

// bytesReceived asks a broker's monitoring address how much its clients have sent.
func bytesReceived(b *testing.B, monitor string) float64 {
	var counters struct {
		Received float64 `json:"in_bytes"`
	}
	_, text := get(monitor, "/varz")
	require.NoError(b, json.Unmarshal([]byte(text), &counters))
	return counters.Received
}
