package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	kit "mien/internal/testkit"
	"mien/sinks/format"
)

func TestSummarizeGivesACamerasFiguresOnTheClock(t *testing.T) {
	t.Setenv("TZ", "Europe/Berlin")
	first := time.Date(2026, 10, 24, 20, 0, 0, 0, time.UTC)
	dir := synthetic.Store(t, format.Parquet, func(write func(...*codecs.Frame)) {
		for hour := range 30 {
			for _, camera := range []string{"lobby", "door"} {
				frame := synthetic.Frame(camera, hour)
				frame.Time = first.Add(time.Duration(hour) * time.Hour).UnixMicro()
				frame.Window = &codecs.Window{End: 10, Time: frame.Time, People: new(int64(1))}
				frame.Visits = []codecs.Visit{{End: 4, Attention: 1, Time: frame.Time}}
				write(frame)
			}
		}
	}).Dir
	day := []string{"summarize", dir, "--from", "2026-10-25", "--to", "2026-10-26", "--stream", "lobby"}
	lines := strings.Fields(mien(t, 0, append(day, "--every", "1h")...).stdout.String())
	require.Len(t, lines, 1+25)
	require.Contains(t, lines[3], "2026-10-25T02:00:00+02:00,2026-10-25T02:00:00+01:00,lobby,,10.0,1,4.0,4.0,0.25,1,")

	output := t.TempDir() + "/day.csv"
	for range 2 { // The second time, it knows the file as its own.
		mien(t, 0, append(day, "--every", "1d", "-o", output)...)
	}
	require.Contains(t, kit.Read(t, output), "lobby,,250.0,25,")
	require.Contains(t, mien(t, 2, append(day, "--every", "7h")...).stderr.String(), "divide a day")
	require.Contains(t, mien(t, 1, "summarize", dir, "--every", "1h", "--from", "2027-01-01").stderr.String(), "in that time")
}
