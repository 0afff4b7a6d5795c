package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/results"
)

// setContent rewrites the manifests of a folder with one input. Those of format 1 may have no content.
func setContent(t *testing.T, dir string, content *codecs.Content) {
	paths, err := results.ManifestPaths(dir)
	require.NoError(t, err)
	for _, path := range paths {
		var manifest results.Manifest
		require.NoError(t, json.Unmarshal([]byte(kit.Read(t, path)), &manifest))
		manifest.Inputs[0].Content = content
		text, err := json.Marshal(manifest)
		require.NoError(t, err)
		kit.Write(t, path, string(text))
	}
}

func contentOf(t *testing.T, path string) *codecs.Content {
	content, err := codecs.ContentOf(path)
	require.NoError(t, err)
	return &content
}

func TestCommandsReplaceOnlyTheirOwnOutput(t *testing.T) {
	t.Parallel()
	clip := excerpt(t, "clip.mp4", "0.3", "-s", "320x180")
	dir, here := analyse(t, clip), t.TempDir()
	topology := newPipeline(t, "sources: [{name: clip, url: %q}]", clip).file
	for name, call := range map[string][]string{
		"a.html":    {"report", dir},
		"a.mp4":     {"annotate", dir},
		"a.png":     {"snapshot", topology, "clip"},
		"a.csv":     {"summarize", dir},
		"a.jsonl":   {"summarize", dir},
		"a.parquet": {"summarize", dir},
		"a.arrow":   {"summarize", dir},
	} {
		path := kit.Write(t, filepath.Join(here, name), "the user's")
		require.NoError(t, os.Chmod(path, 0o600))
		call = append(call, "-o", path)
		require.Contains(t, mien(t, 2, call...).stderr.String(), "--overwrite")
		require.Equal(t, "the user's", kit.Read(t, path))
		mien(t, 0, append(call, "--overwrite")...)
		mien(t, 0, call...)
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())
	}
	// The data set is missing, so a refusal of the name shows that the work had not begun.
	require.Contains(t, mien(t, 2, "compare", here+"/no-data", "-o", here+"/a.html").stderr.String(), "--overwrite")

	page := mien(t, 0, "report", dir, "-o", "-").stdout.String()
	require.True(t, strings.HasPrefix(page, "<!doctype html>") && strings.HasSuffix(page, "</html>\n"))
	require.Equal(t, kit.Read(t, here+"/a.csv"), mien(t, 0, "summarize", dir, "-o", "-").stdout.String())
	require.NoFileExists(t, "-")
}

func TestCommandsNeverReplaceAnInput(t *testing.T) {
	t.Parallel()
	clip, here := excerpt(t, "clip.mp4", "0.3", "-s", "320x180"), t.TempDir()
	drawn, linked := here+"/drawn.mp4", here+"/linked.csv"
	mien(t, 0, "annotate", analyse(t, clip), "-o", drawn)
	dir := analyse(t, clip, drawn, "--format", "csv")
	parts, err := results.Parts(dir, "faces")
	require.NoError(t, err)
	require.NoError(t, os.Link(string(parts[0]), linked))
	sheet := kit.Write(t, here+"/events.csv", "stimulus,onset,offset\na,0,1\n")
	photo := kit.FFmpeg(t, "photo.png", "-i", clip, "-frames:v", "1")
	topology := newPipeline(t, "sources: [{name: clip, url: %q}, {url: %q}]", clip, photo).file

	for _, c := range []struct {
		cause string
		call  []string
	}{
		{"is an input", []string{"report", dir, "-o", clip}},
		{"is an input", []string{"annotate", dir, "--stream", clip, "-o", drawn}},
		{"is an input", []string{"summarize", dir, "-o", linked}},
		{"is an input", []string{"summarize", dir, "--events", sheet, "-o", sheet}},
		{"is an input", []string{"snapshot", topology, "clip", "-o", photo}},
		{"results folder", []string{"summarize", dir, "-o", dir + "/faces/people.csv"}},
		{"must end in .mp4", []string{"annotate", dir, "--stream", clip, "-o", here + "/x.png"}},
		{"standard output", []string{"annotate", dir, "--stream", clip, "-o", "-"}},
	} {
		path := c.call[len(c.call)-1]
		before, _ := os.ReadFile(path)
		require.Contains(t, mien(t, 2, append(c.call, "--overwrite")...).stderr.String(), c.cause)
		after, _ := os.ReadFile(path)
		require.Equal(t, before, after)
	}
}

func TestOnlyTheAnalysedVideoIsDrawnOrPhotographed(t *testing.T) {
	t.Parallel()
	clip := excerpt(t, "clip.mp4", "0.6", "-s", "320x180")
	right := kit.Read(t, clip)
	// Each has the clip's size and times.
	mirrored := kit.Read(t, excerpt(t, "mirrored.mp4", "0.6", "-vf", "hflip", "-s", "320x180"))
	black := kit.Read(t, excerpt(t, "black.mp4", "0.6", "-vf", "drawbox=t=fill", "-s", "320x180"))
	dir := analyse(t, clip)
	for _, content := range []*codecs.Content{contentOf(t, clip), nil} {
		setContent(t, dir, content)
		here := t.TempDir()
		drawn, page, moved := here+"/drawn.mp4", here+"/page.html", kit.Write(t, here+"/moved.mp4", right)
		for _, other := range []string{mirrored, black} {
			kit.Write(t, clip, other)
			for _, call := range [][]string{{"annotate", dir, "--blur", "-o", drawn}, {"report", dir, "--faces", "-o", page}} {
				require.Contains(t, mien(t, 1, call...).stderr.String(), "not the one that was analysed")
				require.NoFileExists(t, call[len(call)-1])
			}
		}
		mien(t, 0, "annotate", dir, "-o", drawn, "--video", moved)
		if content != nil {
			require.Contains(t, mien(t, 2, "annotate", dir, "-o", moved, "--overwrite").stderr.String(), "is an input")
		}
		kit.Write(t, clip, right)
		mien(t, 0, "report", dir, "--faces", "-o", page)
		require.Contains(t, kit.Read(t, page), `"photo":"`)
	}
}

// Most of the video is as it was, so only the check of each photo can tell.
func TestAPhotoIsLeftOutWhereTheFaceHasChanged(t *testing.T) {
	t.Parallel()
	clip := excerpt(t, "clip.mp4", "2", "-s", "320x180")
	dir, page := analyse(t, clip), t.TempDir()+"/page.html"
	setContent(t, dir, nil)
	kit.Write(t, clip, kit.Read(t, excerpt(t, "edited.mp4", "2", "-vf", "hflip=enable='lt(t,1)'", "-s", "320x180")))
	mien(t, 0, "report", dir, "--faces", "-o", page)
	require.NotContains(t, kit.Read(t, page), `"photo":"`)
}
