package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

const cameraSecret = "S3CRETzq"

// guardedCamera serves MJPEG to those who give the secret in the URL, and counts all requests.
func guardedCamera(t *testing.T, requests *atomic.Int64) http.Handler {
	picture := kit.Read(t, excerpt(t, "frame.jpg", "0.01"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if !strings.Contains(r.RequestURI, cameraSecret) || strings.Contains(r.RequestURI, "gone") {
			http.Error(w, r.RequestURI, http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for r.Context().Err() == nil {
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", len(picture), picture)
			w.(http.Flusher).Flush()
			time.Sleep(200 * time.Millisecond)
		}
	})
}

// keptSecret searches what a call printed, and the names and bytes of the files in a folder.
func keptSecret(t *testing.T, call *child, dir string) {
	require.NotContains(t, call.stdout.String()+call.stderr.String(), cameraSecret)
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		require.NotContains(t, path, cameraSecret)
		if err == nil && entry.Type().IsRegular() {
			require.False(t, strings.Contains(kit.Read(t, path), cameraSecret), path)
		}
		return err
	}))
}

func TestSecretsOfUnnamedCamerasGoNowhere(t *testing.T) {
	server := httptest.NewServer(guardedCamera(t, new(atomic.Int64)))
	t.Cleanup(server.Close)
	t.Setenv("CAMERA", server.URL+"/"+cameraSecret)
	t.Setenv("KEY", cameraSecret)
	w := newPipeline(t, `sources:
  - url: "%[1]s/videostream.cgi?loginuse=admin&loginpas=a&%[2]s=b"
  - url: "%[1]s/user=admin_password=%[2]s_channel=1"
  - url: "${CAMERA}"
  - url: "%[1]s/live/${KEY}"
  - url: "%[1]s/gone?jwt=%[2]s"`, server.URL, cameraSecret).watch()
	names := []string{"${CAMERA}", server.URL + "/***", server.URL + "/live/${KEY}", server.URL + "/videostream.cgi?***"}
	for _, name := range names {
		w.flows(name, 2)
	}
	w.says("404")
	for _, path := range []string{"/", "/metrics", "/healthz"} {
		_, page := get(w.http, path)
		require.NotEmpty(t, page)
		require.NotContains(t, page, cameraSecret, path)
	}
	keptSecret(t, w.signal(syscall.SIGTERM).wait(1), w.out) // One camera never sent a frame.
	streams := kit.By[string](kit.Rows(t, w.out, "frames"), "stream")
	require.Equal(t, names, slices.Sorted(maps.Keys(streams)))

	dir := t.TempDir()
	keptSecret(t, mien(t, 0, "validate", w.file), dir)
	keptSecret(t, mien(t, 0, "graph", w.file), dir)
	keptSecret(t, mien(t, 2, "snapshot", w.file, "unknown"), dir)
	keptSecret(t, mien(t, 0, "report", w.out, "-o", filepath.Join(dir, "report.html")), dir)
}

func TestCamerasThatDifferInSecretsAloneBothRun(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(guardedCamera(t, new(atomic.Int64)))
	t.Cleanup(server.Close)
	url := server.URL + "/user=admin_password=" + cameraSecret + "_channel="
	dir := t.TempDir()
	call := start(t, "run", url+"2", url+"1", url+"2", "-o", dir, "--format", "jsonl")
	until(t, "both cameras are up", func() bool { return strings.Count(call.stderr.String(), "camera is up") == 2 })
	keptSecret(t, call.stop(), dir)
	require.Len(t, tallies(t, call.stderr.String()), 2)
	require.Contains(t, call.stderr.String(), server.URL+"/***#1")
	require.Contains(t, call.stderr.String(), server.URL+"/***#2")

	keptSecret(t, mien(t, 2, "run", "rtsp:/u:"+cameraSecret+"@"+server.Listener.Addr().String(), "-o", dir), dir)
}

func TestCameraIsTrustedByItsCertificate(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewUnstartedServer(guardedCamera(t, &requests))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	url := server.URL + "/live?key=" + cameraSecret

	dir := t.TempDir()
	refused := start(t, "run", url, "-o", dir).says("no known authority signed it")
	keptSecret(t, refused.signal(syscall.SIGTERM).wait(1), dir)
	require.Zero(t, requests.Load())

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	path := kit.Write(t, filepath.Join(t.TempDir(), "camera.pem"), string(certificate))
	start(t, "run", url, "-o", t.TempDir(), "--certificate", path).says("camera is up").stop()
	w := newPipeline(t, "sources: [{name: door, url: %q, certificate: %q}]", url, path).watch()
	w.flows("door", 2)
	keptSecret(t, w.stop(), w.out)
}

func TestURLInTheWrongPlaceIsNotRepeated(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	url := "http://u:" + cameraSecret + "@" + server.Listener.Addr().String() + "/a?pw=" + cameraSecret
	dir := t.TempDir()
	for _, args := range [][]string{
		{url}, {"run", "--fps", url}, {"run", "--duration=" + url}, {"run", "-f", url}, {"run", "-" + url}, {"run", "--" + url},
		{"run", "a.mp4", "-o", dir, "--model", url}, {"validate", url}, {"snapshot", url, "door"}, {"report", url}, {"summarize", url},
	} {
		call := start(t, args...)
		<-call.done
		require.Contains(t, call.stderr.String(), "mien: ", args)
		keptSecret(t, call, dir)
	}
}
