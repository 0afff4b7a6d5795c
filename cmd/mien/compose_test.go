package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

type service struct {
	User, Platform      string
	Build               *struct{}
	Entrypoint, Command []string
	Ports               []struct {
		HostIP string `json:"host_ip"`
	}
}

func TestImageHasAuthoritiesAndAHomeOfItsUser(t *testing.T) {
	t.Parallel()
	_, image, _ := strings.Cut(kit.Read(t, kit.Root("Dockerfile")), "\nFROM debian")
	require.Regexp(t, `\nCOPY .* /etc/ssl/certs/ca-certificates.crt\n`, image)
	home := regexp.MustCompile(`\nENV HOME=(\S+)`).FindStringSubmatch(image)
	user := regexp.MustCompile(`\nUSER (\d+)`).FindStringSubmatch(image)
	require.Regexp(t, "install -d -o "+user[1]+" .* "+home[1], image)
}

// TestComposeRunsAsPlainProcesses runs each service's own command on its own configuration. Only the
// paths and addresses change, to temporary folders and loopback.
func TestComposeRunsAsPlainProcesses(t *testing.T) {
	t.Setenv("MIEN_TOKEN", secret)
	var project struct{ Services map[string]service }
	config := spawn(t, exec.Command("docker-compose", "-f", kit.Root("compose.yaml"), "--profile", "gpu", "config", "--format", "json")).wait(0)
	require.NoError(t, json.Unmarshal([]byte(config.stdout.String()), &project))
	for name, s := range project.Services {
		require.Regexp(t, `^[1-9]\d*:[1-9]\d*$`, s.User, "%s must not run as root", name)
		if s.Build != nil {
			require.Equal(t, "linux/amd64", s.Platform, name)
		}
		for _, port := range s.Ports {
			require.Equal(t, "127.0.0.1", port.HostIP, name)
		}
	}

	nats, rtsp, prometheus, results := freeAddress(t), freeAddress(t), freeAddress(t), t.TempDir()
	http := map[string]string{"ingest": freeAddress(t), "sinks": freeAddress(t), "infer": freeAddress(t), "infer-gpu": freeAddress(t)}
	run := func(name string) *child {
		etc := t.TempDir()
		local := strings.NewReplacer("/etc/mien", etc, "/data", results, "/run/secrets/token", kit.Write(t, t.TempDir()+"/token", secret),
			"/tmp/jetstream", t.TempDir(), "=/prometheus", "="+t.TempDir(),
			"/opt/mien/demo.mp4", kit.Sample(t, kit.Clip), "nats:4222", nats, "0.0.0.0:4222", nats, "mediamtx:8554", rtsp, "0.0.0.0:8554", rtsp,
			"0.0.0.0:9090", prometheus, "0.0.0.0:8420", http[name], "ingest:8420", http["ingest"], "sinks:8420", http["sinks"])
		files, err := filepath.Glob(kit.Root("deploy", "*"))
		require.NoError(t, err)
		for _, file := range files { // There is no container DNS to ask.
			text := regexp.MustCompile(`(?s)dns_sd_configs:.*`).ReplaceAllString(kit.Read(t, file), "")
			kit.Write(t, filepath.Join(etc, filepath.Base(file)), local.Replace(text))
		}
		words := slices.Concat(project.Services[name].Entrypoint, project.Services[name].Command)
		for i := range words {
			words[i] = local.Replace(words[i])
		}
		if words[0] == "mien" {
			return start(t, words[1:]...)
		}
		return spawn(t, exec.Command(filepath.Base(words[0]), words[1:]...))
	}
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	require.Contains(t, run("infer-gpu").wait(2).stderr.String(), "cuda needs")

	server := run("mediamtx")
	until(t, "MediaMTX listens", func() bool { return strings.Contains(server.stdout.String(), "listener opened") })
	workers := []*child{run("ingest"), run("infer"), run("sinks")}
	for _, name := range []string{"nats", "camera", "prometheus"} {
		run(name)
	}
	until(t, "Prometheus has counted faces", func() bool {
		_, answer := get(prometheus, "/api/v1/query?query=mien_camera_faces_total%3E10")
		return strings.Contains(answer, `"camera":"demo"`)
	})
	for _, worker := range workers {
		worker.stop()
	}
	rising(t, kit.Rows(t, results, "faces"))
}
