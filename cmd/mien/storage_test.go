package main

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/internal/synthetic"
	"mien/sinks/format"
)

// BenchmarkSinks takes a million face rows through the journal into synced part files.
func BenchmarkSinks(b *testing.B) {
	const rows = 1_000_000
	crowd := synthetic.Crowd(rows)
	for _, f := range []format.Format{format.Arrow, format.Parquet, format.CSV, format.JSONL} {
		b.Run(string(f), func(b *testing.B) {
			start := time.Now()
			synthetic.Store(b, f, crowd)
			b.ReportMetric(rows/time.Since(start).Seconds(), "rows/s")
		})
	}
}

// BenchmarkReport times the whole command on ten million face rows, which take 8 GB of disk.
func BenchmarkReport(b *testing.B) {
	for _, f := range []format.Format{format.Arrow, format.Parquet} {
		b.Run(string(f), func(b *testing.B) {
			dir := synthetic.Store(b, f, synthetic.Crowd(10_000_000)).Dir
			start := time.Now()
			peak := peakMemory(b, 0, "report", dir)
			b.ReportMetric(time.Since(start).Seconds(), "s")
			b.ReportMetric(peak, "peak-MB")
			page, err := os.Stat(dir + "/report.html")
			require.NoError(b, err)
			b.ReportMetric(float64(page.Size())/1e6, "file-MB")
		})
	}
}

func peakMemory(t testing.TB, status int, args ...string) (megabytes float64) {
	return float64(mien(t, status, args...).command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}
