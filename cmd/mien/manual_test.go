package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// TestManualRuns runs the manual's commands and Python, and validates its YAML, each page in a folder
// of its own. It leaves out the commands that need a data set, a topology or a shell, or that take long.
func TestManualRuns(t *testing.T) {
	pages, err := filepath.Glob(kit.Root("docs", "*.md"))
	require.NoError(t, err)
	clip, photo := kit.Read(t, excerpt(t, "a.mp4", "1")), kit.Read(t, kit.Sample(t, kit.Portrait))
	camera := mjpegCamera(t)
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
					if strings.Contains(code, "grpc://") {
						address := freeAddress(t)
						start(t, "serve", "results", "--address", address).says("serving")
						code = strings.Replace(code, "127.0.0.1:8815", address, 1)
					}
					code = regexp.MustCompile(`rtsp://[^"]*`).ReplaceAllString(code, camera)
					spawn(t, pythonCommand(t, "-c", code)).wait(0)
				default:
					for _, command := range regexp.MustCompile(`(?m)^(?:bin/)?mien ([^#\n]*)`).FindAllStringSubmatch(code, -1) {
						if !regexp.MustCompile(`fer2013| -f |^bench |^serve |^train |[|>]`).MatchString(command[1]) {
							mien(t, 0, strings.Fields(command[1])...)
						}
					}
				}
			}
		})
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	for commands := []*cobra.Command{rootCommand()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		require.NotEmpty(t, commands[0].Example, commands[0].Name())
		for _, example := range regexp.MustCompile(`(?m)^  mien ([^>|\n]*)`).FindAllStringSubmatch(commands[0].Example, -1) {
			command, args, err := rootCommand().Find(strings.Fields(example[1]))
			require.NoError(t, err)
			require.NoError(t, command.ParseFlags(args), example[0])
			require.NoError(t, command.ValidateArgs(command.Flags().Args()), example[0])
		}
	}
	require.Contains(t, mien(t, 0, "completion", "bash").stdout.String(), "complete ")
	require.Contains(t, mien(t, 0, "__complete", "run", "--dev").stdout.String(), "--device")
	require.Regexp(t, `^mien version \d+\.\d+\.\d+\n$`, mien(t, 0, "--version").stdout.String())
}

func TestGoInTheManualIsFromTestedExamples(t *testing.T) {
	t.Parallel()
	tested := ""
	for _, dir := range []string{"topology", "models/expression"} {
		tested += kit.Read(t, kit.Root(dir, "example_test.go"))
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(kit.Read(t, kit.Root("docs", "extending.md")), -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		require.Contains(t, tested, block[1])
	}
}
