package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	kit "mien/internal/testkit"
	"mien/sinks/format"
)

// TestTheWalkThroughOfAStudyRuns types the page's commands, and holds their output to the page's.
func TestTheWalkThroughOfAStudyRuns(t *testing.T) {
	t.Parallel()
	dir, clip := t.TempDir(), kit.Sample(t, kit.Clip)
	// The actor is sad in the clip's first seconds, and happy from 9.5 s on.
	for name, starts := range map[string][2]string{"P01.mp4": {"0", "10"}, "P02.mp4": {"12", "0"}, "P03.mp4": {"0.3", "9.6"}} {
		cut := kit.FFmpeg(t, name, "-ss", starts[0], "-t", "2.4", "-i", clip, "-ss", starts[1], "-t", "2.4", "-i", clip,
			"-filter_complex", "concat", "-an", "-preset", "ultrafast")
		kit.Write(t, dir+"/recordings/"+name, kit.Read(t, cut))
	}
	self, err := os.Executable()
	require.NoError(t, err)
	steps := regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(kit.Read(t, kit.Root("docs", "studies.md")), -1)
	require.NotEmpty(t, steps)
	for _, step := range steps {
		typed, shown := step[1], step[2]
		if sheet, isSheet := strings.CutPrefix(typed, "cat "); isSheet {
			kit.Write(t, dir+"/"+sheet, shown)
			continue
		}
		shell := exec.Command("sh", "-c", `mien() { "$0" "$@"; }; `+typed, self)
		shell.Dir = dir
		requireSameCells(t, shown, spawn(t, shell).wait(0).stdout.String())
	}
}

// requireSameCells lets the numbers of two CSV texts differ a little, as they do between encoders and CPUs.
func requireSameCells(t *testing.T, want, got string) {
	split := regexp.MustCompile(`,|\r?\n`).Split
	wanted, cells := split(want, -1), split(strings.TrimPrefix(got, "\uFEFF"), -1)
	require.Len(t, cells, len(wanted), got)
	for i, cell := range cells {
		number, err := strconv.ParseFloat(wanted[i], 64)
		if err != nil {
			require.Equal(t, wanted[i], cell, got)
			continue
		}
		value, err := strconv.ParseFloat(cell, 64)
		require.NoError(t, err, got)
		require.InDelta(t, number, value, 0.2, got)
	}
}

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
