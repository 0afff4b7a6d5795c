package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

const (
	secret          = "s3cr3t"
	awkwardPassword = secret + "#@/:%" + secret
	// MediaMTX cannot take a password with a colon.
	studioPassword = secret + "#@/%" + secret
)

// studio is a real MediaMTX on loopback. Anyone may watch its paths, except that "private" is for
// the user viewer with studioPassword.
type studio struct {
	*child
	rtsp, hls string
}

func newStudio(t testing.TB) *studio {
	s := &studio{rtsp: freeAddress(t), hls: freeAddress(t)}
	_, port, _ := net.SplitHostPort(freeAddress(t))
	rtp, _ := strconv.Atoi(port)
	hash := sha256.Sum256([]byte(studioPassword))
	config := kit.Write(t, t.TempDir()+"/mediamtx.yml", fmt.Sprintf(`
logDestinations: [stdout]
rtspAddress: %s
rtspTransports: [tcp, udp]
rtpAddress: 127.0.0.1:%d
rtcpAddress: 127.0.0.1:%d
hlsAddress: %s
hlsVariant: mpegts
rtmp: no
webrtc: no
srt: no
authInternalUsers:
  - {user: any, permissions: [{action: publish}, {action: read, path: "~^open"}]}
  - {user: viewer, pass: "sha256:%s", permissions: [{action: read}]}
paths: {all_others: }
`, s.rtsp, rtp&^1, rtp|1, s.hls, base64.StdEncoding.EncodeToString(hash[:])))
	s.child = spawn(t, exec.Command("mediamtx", config))
	until(t, "MediaMTX listens", func() bool { return strings.Contains(s.stdout.String(), "[HLS] listener opened") })
	return s
}

// footage is four seconds of a face at 10 frames a second, with a key frame each half second.
func footage(t testing.TB, options ...string) string {
	return excerpt(t, "footage.mkv", "4", append([]string{"-r", "10", "-g", "5", "-s", "320x180"}, options...)...)
}

// film loops a clip on a path, at its own pace, until the process is killed.
func (s *studio) film(path, clip string) *child {
	online := "[path " + path + "] stream is available"
	before := strings.Count(s.stdout.String(), online)
	camera := spawn(s.t, exec.Command("ffmpeg", "-v", "error", "-re", "-stream_loop", "-1", "-i", clip, "-t", "1800",
		"-c", "copy", "-rtsp_transport", "tcp", "-f", "rtsp", s.url(path)))
	until(s.t, "the camera is on", func() bool { return strings.Count(s.stdout.String(), online) > before })
	return camera
}

func (s *studio) url(path string) string { return "rtsp://" + s.rtsp + "/" + path }

// cable is a TCP proxy that a test can freeze and cut.
type cable struct {
	address string
	// frozen keeps connections open, and passes nothing on.
	frozen atomic.Bool
	open   sync.Map
}

func newCable(t testing.TB, to string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c := &cable{address: listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		c.cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			go c.pass(near, far)
			go c.pass(far, near)
		}
	}()
	return c
}

func (c *cable) pass(from, to net.Conn) {
	c.open.Store(from, nil)
	defer c.open.Delete(from)
	defer from.Close()
	dead := false // A connection that has lost bytes stays silent.
	for data := make([]byte, 1<<16); ; {
		n, err := from.Read(data)
		if dead = dead || c.frozen.Load(); err != nil {
			if !dead {
				to.Close()
			}
			return
		} else if !dead {
			_, _ = to.Write(data[:n])
		}
	}
}

func (c *cable) cut() {
	for conn := range c.open.Range {
		conn.(net.Conn).Close()
	}
}

func get(address, path string) (status int, body string) {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// scrape returns a process's metrics by name and labels, as they are printed.
func scrape(t testing.TB, address string) map[string]float64 {
	values := map[string]float64{}
	_, text := get(address, "/metrics")
	for line := range strings.Lines(text) {
		if at := strings.LastIndex(line, " "); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			require.NoError(t, err)
			values[line[:at]] = value
		}
	}
	return values
}

// watch is a running pipeline with its metrics.
type watch struct {
	*child
	*pipeline
	t    testing.TB
	http string
}

func (p *pipeline) watch(args ...string) *watch {
	address := freeAddress(p.t)
	return &watch{start(p.t, append([]string{"run", "-f", p.file, "--http", address}, args...)...).says("serving"), p, p.t, address}
}

func (w *watch) frames(what, camera string) float64 {
	return scrape(w.t, w.http)[fmt.Sprintf("mien_camera_frames_%s_total{camera=%q}", what, camera)]
}

// flows waits until so many more frames of a camera are stored.
func (w *watch) flows(camera string, more float64) {
	w.t.Helper()
	goal := w.frames("analysed", camera) + more
	until(w.t, camera+" gives rows", func() bool { return w.frames("analysed", camera) >= goal })
}

func (w *watch) down(camera string) {
	w.t.Helper()
	until(w.t, camera+" is down", func() bool {
		up, listed := scrape(w.t, w.http)[fmt.Sprintf("mien_camera_up{camera=%q}", camera)]
		return listed && up == 0
	})
}

// rising checks a camera's rows: frame and pts rise, and time does not fall.
func rising(t testing.TB, rows []kit.Row) {
	t.Helper()
	require.NotEmpty(t, rows)
	for i, row := range rows[1:] {
		require.Greater(t, row.Num("frame"), rows[i].Num("frame"))
		require.Greater(t, row.Num("pts"), rows[i].Num("pts"))
		require.GreaterOrEqual(t, row.Num("time"), rows[i].Num("time"))
	}
}

// tallies returns received, analysed, skipped and dropped for each camera in a stopped process's log.
func tallies(t testing.TB, log string) (all [][4]int) {
	for line := range strings.Lines(log) {
		if _, counts, ok := strings.Cut(line, " received="); ok {
			var n [4]int
			_, err := fmt.Sscanf(counts, "%d analysed=%d skipped=%d dropped=%d", &n[0], &n[1], &n[2], &n[3])
			require.NoError(t, err)
			require.Equal(t, n[0], n[1]+n[2]+n[3], "received = analysed + skipped + dropped")
			all = append(all, n)
		}
	}
	return all
}
