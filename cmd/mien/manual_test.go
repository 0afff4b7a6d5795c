package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// TestManualRuns runs the manual's commands and Python, and validates its YAML, each page in a folder
// of its own. It leaves out the commands that need a data set or a topology.
func TestManualRuns(t *testing.T) {
	pages, err := filepath.Glob(kit.Root("docs", "*.md"))
	require.NoError(t, err)
	clip, photo := kit.Read(t, excerpt(t, "a.mp4", "1")), kit.Read(t, kit.Sample(t, kit.Portrait))
	t.Setenv("LOBBY_PASSWORD", "x")
	for _, page := range append(pages, kit.Root("README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Chdir(t.TempDir())
			kit.Write(t, "interview.mp4", clip)
			kit.Write(t, "recordings/a.mp4", clip)
			kit.Write(t, "photos/a.jpg", photo)
			for _, block := range regexp.MustCompile("(?s)```(sh|yaml|python)\n(.*?)```").FindAllStringSubmatch(kit.Read(t, page), -1) {
				switch language, code := block[1], block[2]; language {
				case "yaml":
					mien(t, 0, "validate", kit.Write(t, "topology.yaml", code))
				case "python":
					if _, err := os.Stat("results"); err != nil {
						mien(t, 0, "run", "interview.mp4", "-o", "results")
					}
					spawn(t, exec.Command("python", "-c", code)).wait(0)
				default:
					for _, command := range regexp.MustCompile(`(?m)^(?:bin/)?mien ([^#\n]*)`).FindAllStringSubmatch(code, -1) {
						if !strings.Contains(command[1], "fer2013") && !strings.Contains(command[1], " -f ") {
							mien(t, 0, strings.Fields(command[1])...)
						}
					}
				}
			}
		})
	}
}
