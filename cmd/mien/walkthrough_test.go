package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

func TestTheWalkThroughOfAStudyRuns(t *testing.T) {
	t.Parallel()
	dir, clip := t.TempDir(), kit.Sample(t, kit.Clip)
	// The actor is sad in the clip's first seconds, and happy from 9.5 s on.
	for name, starts := range map[string][2]string{"P01.mp4": {"0", "10"}, "P02.mp4": {"12", "0"}, "P03.mp4": {"0.3", "9.6"}} {
		cut := kit.FFmpeg(t, name, "-ss", starts[0], "-t", "2.4", "-i", clip, "-ss", starts[1], "-t", "2.4", "-i", clip,
			"-filter_complex", "concat", "-an", "-preset", "ultrafast")
		kit.Write(t, dir+"/recordings/"+name, kit.Read(t, cut))
	}
	walkThrough(t, "studies.md", dir)
}

func TestTheWalkThroughOfASiteRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	kit.Write(t, dir+"/lobby.mp4", kit.Read(t, kit.Sample(t, kit.Clip)))
	walkThrough(t, "sites.md", dir)
}

// The heavier model takes over twice the CPU time, on a busy machine too.
func TestTheWalkThroughOfALoadTestRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	clip := kit.FFmpeg(t, "clip.mp4", "-i", kit.Sample(t, kit.Clip), "-t", "2", "-an", "-preset", "ultrafast")
	kit.Write(t, dir+"/clip.mp4", kit.Read(t, clip))
	walkThrough(t, "bench.md", dir)
}

// walkThrough types the commands of a page's walk-through in a folder, and holds their output to the page's.
// A file that the page shows with cat is written instead.
func walkThrough(t *testing.T, page, dir string) {
	self, err := os.Executable()
	require.NoError(t, err)
	_, section, _ := strings.Cut(kit.Read(t, kit.Root("docs", page)), "\n## A walk-through\n")
	section, _, _ = strings.Cut(section, "\n## ")
	steps := regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(section, -1)
	require.NotEmpty(t, steps)
	for _, step := range steps {
		typed, shown := step[1], step[2]
		if file, isFile := strings.CutPrefix(typed, "cat "); isFile {
			kit.Write(t, dir+"/"+file, shown)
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
