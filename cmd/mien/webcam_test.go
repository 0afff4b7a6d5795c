package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// mockWebcam is the folder of testdata/webcam.c, which says what its files mean.
type mockWebcam struct {
	t   *testing.T
	dir string
}

func newMockWebcam(t *testing.T) mockWebcam {
	frame := excerpt(t, "frame", "0.01", "-s", "320x180", "-pix_fmt", "yuyv422", "-f", "rawvideo")
	m := mockWebcam{t, filepath.Dir(frame)}
	spawn(t, exec.Command("gcc", "-shared", "-fPIC", "-o", m.dir+"/webcam.so", kit.Root("cmd", "mien", "testdata", "webcam.c"))).wait(0)
	return m
}

func (m mockWebcam) start(args ...string) *child {
	command := mienCommand(m.t, args...)
	command.Env = append(command.Environ(), "WEBCAM="+m.dir, "LD_PRELOAD="+m.dir+"/webcam.so")
	return spawn(m.t, command)
}

// become puts the webcam in a state, and returns the way back.
func (m mockWebcam) become(state string) (undo func()) {
	path := kit.Write(m.t, filepath.Join(m.dir, state), "")
	return func() { require.NoError(m.t, os.Remove(path)) }
}

func TestWebcamStallsIsUnpluggedAndStops(t *testing.T) {
	t.Parallel()
	webcam, b, address := newMockWebcam(t), newBroker(t, freeAddress(t), ""), freeAddress(t)
	p := newPipeline(t, "nats: nats://%s\nsources: [{name: desk, url: /dev/video-mock, timeout: 1s}]", b.address)
	p.start("infer", "landmarks,describe,temporal,sinks")
	w := &watch{webcam.start("run", "-f", p.file, "--http", address, "--stages", ingest).says("serving"), p, t, address}
	w.flows("desk", 10)

	resume := webcam.become("stalled")
	w.says("nothing came for 1s").says("camera is down")
	resume()
	w.flows("desk", 3)

	p.workers["infer"].signal(syscall.SIGSTOP) // So frames are waiting when the driver's buffers go.
	received := w.frames("received", "desk")
	until(t, "frames are waiting", func() bool { return w.frames("received", "desk") > received+8 })
	plugIn := webcam.become("unplugged")
	w.says("no such device").says("no such file")
	p.workers["infer"].signal(syscall.SIGCONT)
	plugIn()
	w.flows("desk", 8)

	p.workers[ingest] = w.signal(syscall.SIGINT)
	rising(t, kit.Rows(t, p.finish(), "faces"))
	require.Len(t, tallies(t, w.stderr.String()), 1)
}

func TestWebcamEndsAtItsDuration(t *testing.T) {
	t.Parallel()
	webcam := newMockWebcam(t)
	webcam.become("stalled")
	said := webcam.start("run", "/dev/video-mock", "-o", t.TempDir(), "--duration", "1s").wait(1).stderr.String()
	require.Contains(t, said, "no frame")
}
