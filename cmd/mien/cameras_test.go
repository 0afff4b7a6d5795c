package main

import (
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/sinks/results"
)

// mjpegCamera serves MJPEG over HTTP. Its path /private is for those who know awkwardPassword.
func mjpegCamera(t *testing.T) string {
	picture := kit.Read(t, excerpt(t, "frame.jpg", "0.01"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/private" && password != awkwardPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="camera"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for ; r.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", len(picture), picture)
			w.(http.Flusher).Flush()
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestEveryKindOfCameraUnderAwkwardNames(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.film("open", footage(t, "-bf", "2"))
	s.film("open265", footage(t, "-c:v", "libx265", "-x265-params", "log-level=0:open-gop=0"))
	s.film("openjpeg", footage(t, "-c:v", "mjpeg", "-huffman", "default", "-force_duplicated_matrix", "1", "-s", "320x176"))
	s.film("openmpeg4", footage(t, "-c:v", "mpeg4"))
	names := []string{"lobby.tcp *", "a > b/udp", "../h265", "얼굴 hls", `"mjpeg"`, "rtp jpeg", "mpeg-4"}
	w := newPipeline(t, `sources:
  - {name: %q, url: %q, fps: 5}
  - {name: %q, url: %q, transport: udp}
  - {name: %q, url: %q}
  - {name: %q, url: "http://%s/open/index.m3u8"}
  - {name: %q, url: %q}
  - {name: %q, url: %q}
  - {name: %q, url: %q}`, names[0], s.url("open"), names[1], s.url("open"), names[2], s.url("open265"),
		names[3], s.hls, names[4], mjpegCamera(t), names[5], s.url("openjpeg"), names[6], s.url("openmpeg4")).watch()
	for _, name := range names {
		w.flows(name, 8)
	}
	status, health := get(w.http, "/healthz")
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, health, `"얼굴 hls":true`)
	metrics := scrape(t, w.http)
	require.Positive(t, metrics[`mien_camera_faces_total{camera="../h265"}`])
	require.Positive(t, metrics[`mien_stage_seconds_sum{stage="infer"}`])
	require.Positive(t, w.frames("skipped", names[0]))
	require.Len(t, tallies(t, w.stop().stderr.String()), len(names))

	streams := kit.By[string](kit.Rows(t, w.out, "faces"), "stream")
	for _, name := range names {
		rows := streams[name]
		rising(t, rows)
		last := rows[len(rows)-1]
		require.InDelta(t, last.Num("time")-rows[0].Num("time"), last.Num("pts")-rows[0].Num("pts"), 2, "pts of %s keeps to real time", name)
	}
	day := time.Unix(int64(streams[names[0]][0].Num("time")), 0).UTC().Format(time.DateOnly)
	require.DirExists(t, filepath.Join(w.out, "faces", "date="+day))
}

func TestTrialCameraFaults(t *testing.T) {
	t.Parallel()
	s, clip := newStudio(t), footage(t)
	s.film("open", clip)
	cable := newCable(t, s.rtsp)
	w := newPipeline(t, "sources: [{name: steady, url: %q}, {name: shaky, url: 'rtsp://%s/open2', timeout: %ds}]", s.url("open"), cable.address, times(1, 5)).watch()
	resumes := func(fault string) {
		back := time.Now()
		w.flows("shaky", 1)
		t.Logf("%s: rows resumed %.1f s after the camera's return", fault, time.Since(back).Seconds())
	}
	w.says("camera is down")
	camera := s.film("open2", clip)
	resumes("absent at the start")

	camera.kill()
	w.down("shaky")
	s.film("open2", footage(t, "-s", "480x270"))
	resumes("stopped, and back at another size")

	cable.frozen.Store(true)
	w.down("shaky")
	cable.frozen.Store(false)
	resumes("frozen with the socket open")

	cable.frozen.Store(true)
	cable.cut()
	w.down("shaky")
	w.flows("steady", 5) // It has connected again by now, and hears nothing.
	cable.frozen.Store(false)
	resumes("accepting, and silent")

	require.Equal(t, 1, strings.Count(w.stop().stderr.String(), `"camera is up" camera=steady`))
	tallies(t, w.stderr.String())
	streams := kit.By[string](kit.Rows(t, w.out, "frames"), "stream")
	rising(t, streams["shaky"])
	require.Len(t, kit.By[float64](streams["shaky"], "width"), 2)
	steady := streams["steady"]
	t.Logf("the other camera missed %.0f frames", steady[len(steady)-1].Num("frame")+1-float64(len(steady)))
}

func TestTrialReconnectsLeakNothing(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.film("open", footage(t, "-g", "1", "-s", "1280x720")) // so that a decoder left behind weighs megabytes
	cable := newCable(t, s.rtsp)
	w := newPipeline(t, "sources: [{name: a, url: 'rtsp://%s/open'}]", cable.address).watch()
	reconnect := func(n int) map[string]float64 {
		for range n {
			ups := strings.Count(w.stderr.String(), "camera is up")
			w.flows("a", 2)
			cable.cut()
			until(t, "it is back", func() bool { return strings.Count(w.stderr.String(), "camera is up") > max(ups, 1) })
		}
		w.flows("a", 2)
		return scrape(t, w.http)
	}
	before, after := reconnect(times(2, 20)), reconnect(times(10, 100))
	for _, name := range []string{"go_goroutines", "process_open_fds", "process_resident_memory_bytes"} {
		t.Logf("%s: %.0f, then %.0f", name, before[name], after[name])
	}
	// Go's own memory swings between collections, but its next target follows what is alive.
	native := func(metrics map[string]float64) float64 {
		return metrics["process_resident_memory_bytes"] - metrics["go_memstats_sys_bytes"] + metrics["go_memstats_heap_released_bytes"]
	}
	t.Logf("outside Go's heap: %.0f, then %.0f", native(before), native(after))
	require.Less(t, native(after), native(before)+25e6)
	require.Less(t, after["go_memstats_next_gc_bytes"], before["go_memstats_next_gc_bytes"]+25e6)
	require.InDelta(t, before["go_goroutines"], after["go_goroutines"], 5)
	require.InDelta(t, before["process_open_fds"], after["process_open_fds"], 2)
	w.stop()
	rising(t, kit.Rows(t, w.out, "frames"))
}

func TestTrialStarvedCameraCountsItsDrops(t *testing.T) {
	t.Parallel()
	s, b := newStudio(t), newBroker(t, freeAddress(t), "")
	s.film("open", footage(t))
	p := newPipeline(t, "nats: nats://%s\nsources: [{name: a, url: %q}]", b.address, s.url("open")).start("infer", "landmarks,describe,temporal,sinks")
	w := p.watch("--stages", ingest)
	w.flows("a", 3)
	p.workers["infer"].signal(syscall.SIGSTOP)
	received := w.frames("received", "a")
	until(t, "two seconds of frames have come", func() bool { return w.frames("received", "a") > received+20 })
	p.workers["infer"].signal(syscall.SIGCONT)
	w.flows("a", 10)
	counts := tallies(t, w.stop().stderr.String())[0]
	require.Greater(t, counts[3], 8, "the backlog is dropped, not analysed late")
	p.workers[ingest] = w.child
	require.Len(t, kit.Rows(t, p.finish(), "frames"), counts[1])
}

func TestTrialCamerasMoveBetweenWorkers(t *testing.T) {
	t.Parallel()
	s, b := newStudio(t), newBroker(t, freeAddress(t), "")
	s.film("open", footage(t))
	p := newPipeline(t, "nats: nats://%s\nsources: [{name: a, url: %[2]q}, {name: b, url: %[2]q}]", b.address, s.url("open"))
	first := p.start("landmarks,describe,infer,temporal,sinks").watch("--stages", ingest)
	first.flows("a", 3)
	first.flows("b", 3)
	second := p.watch("--stages", ingest)
	until(t, "the second worker has a camera", func() bool { return second.frames("analysed", "a")+second.frames("analysed", "b") > 3 })
	first.kill()
	second.flows("a", 3)
	second.flows("b", 3)
	p.workers[ingest] = second.stop()
	for _, rows := range kit.By[string](kit.Rows(t, p.finish(), "frames"), "stream") {
		rising(t, rows)
	}
	everyFrameIsInAWindow(t, p.out)
}

// everyFrameIsInAWindow checks that no camera's open window was dropped, or stored twice.
func everyFrameIsInAWindow(t *testing.T, dir string) {
	windows := kit.By[string](kit.Rows(t, dir, "windows"), "stream")
	for _, frame := range kit.Rows(t, dir, "frames") {
		around := slices.DeleteFunc(slices.Clone(windows[frame.Text("stream")]), func(window kit.Row) bool {
			return frame.Num("pts") < window.Num("start") || frame.Num("pts") >= max(window.Num("end"), window.Num("start")+1e-6)
		})
		require.NotEmpty(t, around, "frame %v", frame["frame"])
	}
	for _, rows := range windows {
		require.Len(t, kit.By[float64](rows, "start"), len(rows))
	}
}

func TestTrialKilledLiveProcessKeepsItsRows(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	smile := kit.FFmpeg(t, "smile.mkv", "-ss", "11", "-t", "4", "-i", kit.Sample(t, kit.Clip), "-an", "-s", "320x180", "-r", "10", "-g", "5", "-bf", "0")
	s.film("open", smile)
	p := newPipeline(t, "sources: [{name: a, url: %q}]\nsinks: [{dir: out, roll_every: 1s}]", s.url("open"))
	w := p.watch()
	w.flows("a", 27)
	until(t, "a part is written", func() bool {
		parts, _ := results.Parts(p.out, "frames")
		return len(parts) > 0
	})
	analysed, killed := w.frames("analysed", "a"), time.Now()
	w.kill()
	require.NotEmpty(t, kit.Rows(t, p.out, "frames"), "finished files open")

	w = p.watch()
	w.flows("a", 3)
	w.stop()
	rows := kit.Rows(t, p.out, "frames")
	rising(t, rows)
	runs := kit.By[string](rows, "run")
	require.Len(t, runs, 2)
	before := runs[rows[0].Text("run")]
	require.GreaterOrEqual(t, float64(len(before)), analysed)
	everyFrameIsInAWindow(t, p.out)
	episodes := kit.By[string](kit.Rows(t, p.out, "episodes"), "run")[rows[0].Text("run")]
	require.NotEmpty(t, episodes)
	require.Equal(t, before[len(before)-1]["pts"], episodes[len(episodes)-1]["end"], "her smile is closed at the last stored frame")
	tracks := kit.By[string](kit.Rows(t, p.out, "tracks"), "run")[rows[0].Text("run")]
	require.Equal(t, before[len(before)-1]["pts"], tracks[len(tracks)-1]["end"], "and so is her track")
	t.Logf("the last row before the kill is %.2f s older than it", float64(killed.UnixMicro())/1e6-before[len(before)-1].Num("time"))
}

func TestTrialPasswordsConnectAndShowNowhere(t *testing.T) {
	s := newStudio(t)
	s.film("private", footage(t))
	t.Setenv("PASSWORD", studioPassword)
	t.Setenv("AWKWARD", awkwardPassword)
	address := func(password string) string { return "rtsp://viewer:" + password + "@" + s.rtsp + "/private" }
	w := newPipeline(t, "sources: [{url: %q}, {name: encoded, url: %q}, {name: wrong, url: %q}, {name: http, url: %q}]",
		address("${PASSWORD}"), address(url.QueryEscape(studioPassword)), address(secret+"#@:%"),
		strings.Replace(mjpegCamera(t), "//", "//viewer:${AWKWARD}@", 1)+"/private").watch()
	w.flows("http", 2)
	w.flows(s.url("private"), 2)
	w.flows("encoded", 2)
	_, shown := get(w.http, "/metrics")
	w.says("the user name or password was refused").signal(syscall.SIGTERM).wait(1)

	raw := mien(t, 2, "run", address(awkwardPassword), "-o", t.TempDir()).stderr.String()
	require.Contains(t, raw, "write / as %2F")
	shown += raw + w.stdout.String() + w.stderr.String() + mien(t, 0, "graph", w.file).stdout.String()
	require.NoError(t, filepath.WalkDir(w.out, func(path string, entry fs.DirEntry, err error) error {
		if shown += path; err == nil && !entry.IsDir() {
			shown += kit.Read(t, path)
		}
		return err
	}))
	require.NotContains(t, shown, secret)
}

func TestReloadChangesOnlyTheCamerasThatChanged(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.film("open", footage(t))
	topology := func(cameras ...string) string {
		text := "sinks: [{dir: out}]\nsources:\n"
		for _, camera := range cameras {
			text += fmt.Sprintf("  - {url: %q, name: %s}\n", s.url("open"), camera)
		}
		return text
	}
	w := newPipeline(t, "%s", topology("kept", "changed", "removed")).watch()
	w.flows("removed", 2)
	w.flows("changed", 2)

	kit.Write(t, w.file, topology("kept, fsp: 1"))
	w.signal(syscall.SIGHUP).says("did you mean fps?")
	w.flows("removed", 2)

	kit.Write(t, w.file, topology("kept", "changed, fps: 2", "added"))
	w.signal(syscall.SIGHUP).says("reloaded the topology")
	w.flows("added", 2)
	w.flows("changed", 2)
	require.Positive(t, w.frames("skipped", "changed"))
	_, health := get(w.http, "/healthz")
	require.NotContains(t, health, "removed")
	require.Equal(t, 1, strings.Count(w.stop().stderr.String(), `"camera is up" camera=kept`))
	for _, rows := range kit.By[string](kit.Rows(t, w.out, "frames"), "stream") {
		rising(t, rows)
	}
}

func TestShortFormReadsACameraForAWhile(t *testing.T) {
	t.Parallel()
	camera, dir := mjpegCamera(t), t.TempDir()
	for duration := 2 * time.Second; duration < patience; duration *= 2 { // A slow machine needs longer for its first frame.
		run := start(t, "run", camera, "-o", dir, "--duration", duration.String())
		<-run.done
		if parts, _ := results.Parts(dir, "faces"); len(parts) > 0 {
			run.wait(0)
			break
		}
	}
	rising(t, kit.Rows(t, dir, "faces"))
}

func TestWhatIsNoCameraSaysSo(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(kit.Sample(t, kit.Clip)))))
	defer server.Close()
	require.Contains(t, mien(t, 1, "run", server.URL+"/"+kit.Clip, "-o", t.TempDir()).stderr.String(), "a recording, not a camera")

	webcam := start(t, "run", "/dev/v4l/by-id/absent", "-o", t.TempDir()).says("no such file or directory")
	require.Contains(t, webcam.signal(syscall.SIGTERM).wait(1).stderr.String(), "no frame")
}

func TestSnapshotDrawsZones(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.film("open", footage(t))
	p := newPipeline(t, "sources: [{name: plain, url: %[1]q}, {name: zoned, url: %[1]q, zones: {ignore: [[[0, 0], [0.3, 0], [0.3, 0.5], [0, 0.5]]]}}]", s.url("open"))
	shoot := func(camera string) image.Image {
		path := t.TempDir() + "/frame.png"
		mien(t, 0, "snapshot", p.file, camera, "-o", path)
		picture, err := png.Decode(strings.NewReader(kit.Read(t, path)))
		require.NoError(t, err)
		require.Equal(t, image.Rect(0, 0, 320, 180), picture.Bounds())
		return picture
	}
	warmth := func(picture image.Image) int {
		r, _, b, _ := picture.At(40, 60).RGBA()
		return int(r>>8) - int(b>>8)
	}
	require.Greater(t, warmth(shoot("zoned")), warmth(shoot("plain"))+25)
	require.Contains(t, mien(t, 2, "snapshot", p.file, "other").stderr.String(), `it has "plain", "zoned"`)
}
