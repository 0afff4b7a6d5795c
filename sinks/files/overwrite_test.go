package files

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
	"mien/sinks/web"
)

func TestOverwriteWaitsForAnAnalysedFrame(t *testing.T) {
	options := Options{Outputs: outputsOf(t, format.Arrow, format.CSV)}
	home := options.Outputs[0]
	analyse(t, options, recording("old", 2, 1), camera("lobby", 0, 0, 2))
	f := open(t, options)
	write(t, f, recording("killed", 2, 1)...)
	crash(t, f)
	before := contents(t, home.Dir, options.Outputs[1].Dir)

	options.Existing = Overwrite
	options.Outputs[0].Format = format.Parquet
	options.Outputs[0].Retain = time.Nanosecond
	failed := func() []*codecs.Frame {
		marks := recording("failed", 0, 2)
		marks[1] = &codecs.Frame{Envelope: marks[1].Envelope, Name: "failed", End: &codecs.Outcome{Status: codecs.Failed}}
		return marks
	}
	f = open(t, options)
	require.Empty(t, f.Positions())
	for range 3 {
		write(t, f, failed()...)
	}
	require.Len(t, f.held[codecs.TokenOf("failed")], 2)
	require.NoError(t, f.Sync())
	require.NoError(t, f.Maintain(true))
	require.Empty(t, readLive(t, f))
	require.NoError(t, f.Close())
	require.Equal(t, before, contents(t, home.Dir, options.Outputs[1].Dir))

	options.Outputs[0].Retain = 0
	f = open(t, options)
	write(t, f, failed()...)
	for _, message := range recording("new", 2, 2) {
		write(t, f, message)
	}
	require.Equal(t, versions{"new": {2, 2}}, readLive(t, f))
	crash(t, f)
	options.Existing = Resume
	positions := reopen(t, options)
	require.Len(t, positions, 2)
	require.Equal(t, codecs.Failed, positions[codecs.TokenOf("failed")].End.Status)
	require.Equal(t, "/new", positions[codecs.TokenOf("new")].Path)
	requireVersions(t, options.Outputs, versions{"new": {2}})
	manifests, err := results.ManifestPaths(home.Dir)
	require.NoError(t, err)
	require.Len(t, manifests, 2)
}

// reportOfFormat1 is how the released mien report starts a page.
const reportOfFormat1 = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>Mien: results</title>
`

func TestReportsGoWithTheRowsThatTheyShow(t *testing.T) {
	const tagged = `<!doctype html><meta name="generator" content="Mien v1">`
	var current, comparison strings.Builder
	require.NoError(t, web.Write(&comparison, "Mien: models on fer2013", "", nil))
	require.NoError(t, web.Write(&current, "Mien: results", "", nil))
	reports := map[string]string{"report.html": current.String(), "pages/a.HTML": tagged, "old.html": reportOfFormat1}
	own := map[string]string{
		"notes.html":        "<!doctype html>\n<title>Mien: my notes</title>",
		"other.html":        `<meta name="generator" content="Mienware">`,
		"quote.html":        strings.Repeat("My text. ", 200) + tagged,
		"models.html":       comparison.String(),
		"report.txt":        tagged,
		"inner/report.html": tagged,
		"inner/.mien/lock":  "",
	}
	for _, existing := range []Existing{Overwrite, Extend} {
		options := Options{Outputs: outputsOf(t, format.Arrow, format.CSV)}
		dir := options.Outputs[1].Dir + "/"
		analyse(t, options, recording("a", 1, 1))
		for _, files := range []map[string]string{reports, own} {
			for name, content := range files {
				kit.Write(t, dir+name, content)
			}
		}
		outside := t.TempDir()
		require.NoError(t, os.Symlink(outside, dir+"linked"))
		kit.Write(t, outside+"/report.html", tagged)
		analyse(t, options, recording("b", 1, 1))
		require.FileExists(t, dir+"report.html", "a new stream replaces nothing")

		options.Existing = existing
		analyse(t, options, recording("a", 1, 2))
		for name := range reports {
			require.NoFileExists(t, dir+name)
		}
		for name := range own {
			require.FileExists(t, dir+name)
		}
		require.FileExists(t, outside+"/report.html")
	}
}
