package monitor

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/inference"
	"mien/stages"
	"mien/stages/decode"
	"mien/stages/detect"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong call.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLook gives the CPU milliseconds that each part of a scene takes, for a second of a camera with 720p at 15
// frames a second. It drops no frame, and so holds on a busy machine.
func BenchmarkLook(b *testing.B) {
	const fps, seconds = 15, 30
	clip := kit.FFmpeg(b, "hd.mkv", "-stream_loop", "1", "-t", "30", "-i", kit.Sample(b, kit.Clip), "-an",
		"-preset", "superfast", "-s", "1280x720", "-r", "15", "-b:v", "2M")
	detector, err := detect.Open(detect.Settings{Device: inference.CPU, Workers: 1})
	require.NoError(b, err)
	defer detector.Close()
	spent := map[string]time.Duration{}
	timed := func(part string, work func() error) {
		start := cpuTime()
		require.NoError(b, work())
		spent[part] += cpuTime() - start
	}
	look := func(f *codecs.Frame, survey detect.Survey) {
		if f.Index%fps == 0 {
			timed("faces", func() error { _, err := survey(f); return err })
			timed("picture", func() error { _, err := preview(f); return err })
		}
	}
	for b.Loop() {
		file, err := decode.OpenFile(b.Context(), clip, decode.Selection{Until: seconds}, 1)
		require.NoError(b, err)
		stage := detector.Watched(look, detect.Filter{}, stages.AlignedCut(48))
		start := cpuTime()
		for f, _ := file.Next(); f != nil; f, _ = file.Next() {
			stage.Process([]*codecs.Frame{f})
			stage.Process(nil)
		}
		spent["decode+detect"] += cpuTime() - start
		file.Close()
	}
	spent["decode+detect"] -= spent["faces"] + spent["picture"]
	for part, all := range spent {
		b.ReportMetric(1000*all.Seconds()/seconds/float64(b.N), part+"-ms/s")
	}
}
