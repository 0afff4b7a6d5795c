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
	run := mien(t, 0, append([]string{"bench"}, append(args, "--json")...)...)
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
	for faces, args := range map[float64][]string{3: {"--faces", "3"}, 1: {"--rtsp", "--clip", excerpt(t, "a.mp4", "1")}} {
		_, got := measured(t, light(append([]string{"load", "--cameras", "2"}, args...)...)...)
		require.Equal(t, faces, got["faces"])
		require.InDelta(t, 10, got["analysed"]+got["dropped"]/10, 0.01, "each frame that was due is analysed or dropped")
		require.Positive(t, got["median delay"])
		require.GreaterOrEqual(t, got["longest delay"], got["median delay"])
		require.Positive(t, got["memory"]*got["tables"])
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
	// This descriptor takes several times as long for a face as any other stage.
	p := newPipeline(t, "sources: [{url: 'rtsp://127.0.0.1:1/real'}]\nstages: {describe: {descriptors: [gabor]}}")
	report, got := measured(t, "capacity", "-f", p.file, "--faces", "9", "--delay", "1ns", "--size", "480x270", "--fps", "5", "--runs", "1", "--duration", "2s")
	require.Zero(t, got["carried"])
	require.Equal(t, "describe", report.Cases[0].Bottleneck)
}

func TestBenchOfModelsAndWrongCalls(t *testing.T) {
	report, got := measured(t, "models", "lbp-svm", "--batches", "1,4", "--runs", "1")
	require.Equal(t, "rate at 4", report.Cases[2].Figures[3].Name)
	require.Positive(t, got["gabor"])
	for message, args := range map[string][]string{
		"1280x720":    {"load", "--size", "hd"},
		"even sides":  {"file", "--size", "641x360"},
		"1s to 1h":    {"load", "--duration", "0s"},
		"needs nats":  {"worker"},
		"1 to 1024":   {"models", "--batches", "0"},
		"more than 0": {"capacity", "--delay", "0s"},
	} {
		require.Contains(t, mien(t, 2, append([]string{"bench"}, args...)...).stderr.String(), message)
	}
}

// BenchmarkWorkers gives the rate on a 720p clip in one process, and with each stage in a process of its
// own, decode and detect together.
func BenchmarkWorkers(b *testing.B) {
	const frames = 5 * 433
	clip := kit.FFmpeg(b, "long.mp4", "-stream_loop", "4", "-i", kit.Data(b, "videos/one-face-720p.mp4"), "-an", "-c", "copy")
	rate := func(b *testing.B) { b.ReportMetric(frames/b.Elapsed().Seconds(), "frames/s") }
	b.Run("one", func(b *testing.B) {
		analyse(b, clip)
		rate(b)
	})
	b.Run(fmt.Sprint(len(groups)), func(b *testing.B) {
		p := filePipeline(b, newBroker(b, freeAddress(b), "").address, clip).start(groups[1:]...)
		for _, worker := range p.workers {
			worker.says("joined")
		}
		b.ResetTimer()
		p.start(ingest).workers[ingest].wait(0)
		rate(b)
	})
}
