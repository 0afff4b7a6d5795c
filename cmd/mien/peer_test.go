package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

const (
	// A trial lasts for raceSeconds of a camera's raceFPS. A camera is carried if keptUp of its frames are analysed.
	raceSeconds, raceFPS, keptUp = 20, 15, 0.98
	// The most cameras that Mien is tried with, for each core. The peer is tried with half as many.
	raceLimit = 15
)

// BenchmarkCamerasAgainstPeer finds how many real RTSP cameras Mien carries, and how many the peer mediapipe does
// with a process for each. make peers installs that peer.
func BenchmarkCamerasAgainstPeer(b *testing.B) {
	python := kit.Root(".deps", "peers", "bin", "python")
	if _, err := os.Stat(python); err != nil {
		b.Skip("it needs make peers")
	}
	s := newStudio(b)
	s.film("open", hd(b))
	limit := raceLimit * runtime.GOMAXPROCS(0)
	peer := &contender{name: "peer", tooMany: limit/2 + 1, trial: func(cameras int) float64 {
		return worstOfPeers(b, python, s.url("open"), cameras)
	}}
	ours := &contender{name: "mien", tooMany: limit + 1, trial: func(cameras int) float64 {
		return worstOfMien(b, s.url("open"), cameras)
	}}
	for !peer.settled() || !ours.settled() { // They take turns, since a shared host's speed drifts.
		peer.narrow(b)
		ours.narrow(b)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(peer.carried), "peer-cameras")
	b.ReportMetric(float64(ours.carried), "mien-cameras")
}

// contender is a binary search for the most cameras that a program carries.
type contender struct {
	name             string
	carried, tooMany int
	// trial returns the lowest share of a camera's frames that were analysed.
	trial func(cameras int) float64
}

func (c *contender) settled() bool { return c.tooMany-c.carried == 1 }

func (c *contender) narrow(b *testing.B) {
	if c.settled() {
		return
	}
	cameras := (c.carried + c.tooMany) / 2
	share := c.trial(cameras)
	b.Logf("%s, %d cameras: the worst has %.0f%% of its frames analysed", c.name, cameras, 100*share)
	if share >= keptUp {
		c.carried = cameras
	} else {
		c.tooMany = cameras
	}
}

// worstOfPeers starts a peer for each camera, lets all begin once all have loaded, and returns the lowest
// rate as a share of the camera's.
func worstOfPeers(b *testing.B, python, url string, cameras int) float64 {
	waiting, begin, err := os.Pipe()
	require.NoError(b, err)
	defer waiting.Close()
	var peers []*child
	for range cameras {
		command := exec.Command(python, kit.Root("bench", "peers", "peer.py"), "mediapipe", url, strconv.Itoa(raceSeconds*raceFPS))
		command.Stdin = waiting
		peer := spawn(b, command)
		until(b, "the peer has loaded", func() bool { return strings.Contains(peer.stdout.String(), "ready") })
		peers = append(peers, peer)
	}
	require.NoError(b, begin.Close())

	worst := 1.0
	for _, peer := range peers {
		var result struct{ Frames, Seconds float64 }
		printed := strings.TrimPrefix(peer.wait(0).stdout.String(), "ready")
		require.NoError(b, json.Unmarshal([]byte(printed), &result))
		worst = min(worst, result.Frames/result.Seconds/raceFPS)
	}
	return worst
}

// worstOfMien returns the lowest share of a camera's frames that one process analyses, once that has loaded.
func worstOfMien(b *testing.B, url string, cameras int) float64 {
	const loading = 5 * time.Second
	w := newPipeline(b, "sources:%s", sameCamera(url, cameras)).watch()
	defer w.stop()
	time.Sleep(loading)
	before := scrape(b, w.http)
	time.Sleep(raceSeconds * time.Second)
	after := scrape(b, w.http)

	worst := 1.0
	for i := range cameras {
		count := func(fate string) float64 {
			name := fmt.Sprintf(`mien_camera_frames_%s_total{camera="c%d"}`, fate, i)
			return after[name] - before[name]
		}
		// The count of analysed frames lacks those that are still under way.
		kept := count("received") - count("skipped") - count("dropped")
		worst = min(worst, kept/raceSeconds/raceFPS)
	}
	return worst
}
