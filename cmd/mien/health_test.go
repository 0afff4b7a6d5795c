package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/stages/decode"
)

// reaches waits until /healthz shows a camera in a state, for a cause that holds this text.
func (w *watch) reaches(camera string, state decode.State, cause string) (health decode.Health) {
	w.t.Helper()
	until(w.t, fmt.Sprintf("%s is %s: %s", camera, state, cause), func() bool {
		var status struct{ Cameras map[string]decode.Health }
		_, text := get(w.http, "/healthz")
		require.NoError(w.t, json.Unmarshal([]byte(text), &status))
		health = status.Cameras[camera]
		return health.State == state && strings.Contains(health.Cause, cause)
	})
	return health
}

func TestHealthSaysSinceWhenAndWhy(t *testing.T) {
	t.Parallel()
	var logins atomic.Int64
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(filepath.Dir(kit.Sample(t, kit.Clip)))))
	mux.HandleFunc("/locked", func(w http.ResponseWriter, r *http.Request) {
		if _, _, given := r.BasicAuth(); given {
			logins.Add(1)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="camera"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	mux.HandleFunc("/garbage", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for ; r.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: 2600\r\n\r\n%s\r\n", strings.Repeat(rand.Text(), 100))
			w.(http.Flusher).Flush()
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	began := time.Now()
	w := newPipeline(t, `sources:
  - {name: sound, url: %q}
  - {name: garbage, url: "http://%[2]s/garbage"}
  - {name: locked, url: "http://viewer:%[3]s@%[2]s/locked"}
  - {name: recording, url: "http://%[2]s/%[4]s"}
  - {name: absent, url: "rtsp://viewer:%[3]s@%[5]s/%[3]s"}`,
		mjpegCamera(t), server.Listener.Addr(), secret, kit.Clip, freeAddress(t)).watch()

	absent := w.reaches("absent", decode.Down, "connection refused")
	require.WithinRange(t, absent.Since, began, time.Now())
	w.reaches("sound", decode.Up, "")
	w.reaches("locked", decode.Down, "password was refused")
	w.reaches("recording", decode.Failed, "a recording")
	w.reaches("garbage", decode.Down, "does not decode")
	require.Equal(t, absent, w.reaches("absent", decode.Down, ""), "it has been down since the first attempt")
	require.NotContains(t, w.stderr.String(), `"camera is up" camera=garbage`)
	w.down("recording")
	until(t, "the dashboard has the same", func() bool {
		_, state := get(w.http, "/state")
		return strings.Contains(state, `"name":"garbage","state":"down"`) && strings.Contains(state, `"name":"recording","state":"failed"`)
	})

	before := logins.Load()
	require.LessOrEqual(t, before, int64(2))
	w.signal(syscall.SIGHUP).says("reloaded the topology")
	until(t, "the reload has tried the password again", func() bool { return logins.Load() > before })
	w.reaches("recording", decode.Failed, "a recording")
	_, shown := get(w.http, "/healthz")
	_, state := get(w.http, "/state")
	require.NotContains(t, shown+state+w.signal(syscall.SIGTERM).wait(1).stderr.String(), secret)
}

func TestHLSCameraOutlivesItsEncoder(t *testing.T) {
	t.Parallel()
	dir, clip := t.TempDir(), footage(t)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	encode := func(segments string) *child {
		return spawn(t, exec.Command("ffmpeg", "-v", "error", "-re", "-stream_loop", "-1", "-i", clip, "-t", "1800", "-c", "copy",
			"-hls_time", "1", "-hls_segment_type", segments, "-hls_flags", "temp_file", filepath.Join(dir, "live.m3u8")))
	}
	encoder := encode("mpegts")
	w := newPipeline(t, "sources: [{name: a, url: '%s/live.m3u8'}]", server.URL).watch()
	w.flows("a", 5)
	<-encoder.signal(syscall.SIGTERM).done
	w.reaches("a", decode.Down, "its playlist has ended")
	encode("fmp4")
	w.reaches("a", decode.Up, "")
	w.flows("a", 25)
	w.stop()
	rising(t, kit.Rows(t, w.out, "faces"))
}

func TestReloadGivesARunOfFilesItsFirstCamera(t *testing.T) {
	t.Parallel()
	// The file lasts for as long as the test keeps its pipe open.
	const files = "sinks: [{dir: out}]\nsources:\n  - {url: '-'}\n"
	p, address := newPipeline(t, files), freeAddress(t)
	command := mienCommand(t, "run", "-f", filepath.Base(p.file), "--http", address)
	command.Dir = filepath.Dir(p.file)
	pipe, err := command.StdinPipe()
	require.NoError(t, err)
	w := &watch{spawn(t, command).says("serving"), p, t, address}

	kit.Write(t, p.file, files+"name: other\n")
	w.signal(syscall.SIGHUP).says("keys=name")
	kit.Write(t, p.file, files+fmt.Sprintf("  - {name: late, url: %q}", mjpegCamera(t)))
	w.signal(syscall.SIGHUP)
	w.flows("late", 2)
	_, err = pipe.Write([]byte(kit.Read(t, footage(t))))
	require.NoError(t, err)
	require.NoError(t, pipe.Close())
	w.flows("late", 5)
	until(t, "the file is read", func() bool {
		return scrape(t, address)[`mien_stage_batch_size_sum{stage="sinks"}`] > w.frames("received", "late")+40
	})
	w.flows("late", 2)
	w.stop()
	require.Len(t, kit.By[string](kit.Rows(t, w.out, "faces"), "stream"), 2)
}
