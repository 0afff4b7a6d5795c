package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// shopClip lasts 12 s. A smiling woman is on the left from 1 to 5 s, and on the right from 5 to 8 s.
func shopClip(t *testing.T) string {
	const scene = "[1]setpts=PTS-STARTPTS,crop=300:360:290:0,scale=150:180[she];" +
		"[0][she]overlay=x='10+150*clip((t-4.5),0,1)':enable='between(t,1,8)':shortest=1"
	return kit.FFmpeg(t, "shop.mkv", "-f", "lavfi", "-i", "color=gray:320x180:r=10:d=12", "-ss", "7", "-i", kit.Sample(t, kit.Clip),
		"-filter_complex", scene, "-an", "-preset", "ultrafast", "-g", "5")
}

const shop = `
sources:
  - name: "shop/1"
    url: %q
    timeout: 1s
    zones:
      areas:
        door: [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
        "till #+": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]
stages: {temporal: {visit_gap: 2s, window: 4s}}
rules:
  - {name: waiting, zone: door, when: "people >= 1", for: 2s, clear: 1s}
  - {name: blind, when: "!up", for: 1s}
`

// hook is a webhook's receiver.
type hook struct {
	url  string
	down atomic.Bool

	mutex sync.Mutex
	// rows has each row once, in the order in which they first came.
	rows []kit.Row
}

func newHook(t *testing.T) *hook {
	h := new(hook)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		var row kit.Row
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&row))
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if !slices.ContainsFunc(h.rows, func(other kit.Row) bool { return other["id"] == row["id"] }) {
			h.rows = append(h.rows, row)
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/" + secret
	return h
}

func (h *hook) got(table string) []kit.Row {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return kit.By[string](h.rows, "table")[table]
}

// holdsAll checks that the receiver has each stored event in order, and each stored visit.
func (h *hook) holdsAll(t *testing.T, dir string) {
	ids := func(rows []kit.Row) (all []any) {
		for _, row := range rows {
			all = append(all, row["id"])
		}
		return all
	}
	stored := ids(kit.Rows(t, dir, "events"))
	require.NotEmpty(t, stored)
	require.Equal(t, stored, slices.DeleteFunc(ids(h.got("events")), func(id any) bool { return !slices.Contains(stored, id) }))
	for _, visit := range kit.Rows(t, dir, "visits") {
		require.True(t, slices.ContainsFunc(h.got("visits"), func(row kit.Row) bool {
			return row["zone"] == visit["zone"] && row["start"] == visit["start"] && row["end"] == visit["end"]
		}), visit)
	}
}

// visitLengths returns the lengths of the visits to each zone, and under "" of those in view.
func visitLengths(rows []kit.Row) map[string][]float64 {
	lengths := map[string][]float64{}
	for _, row := range rows {
		zone, _ := row["zone"].(string)
		lengths[zone] = append(lengths[zone], row.Num("end")-row.Num("start"))
	}
	return lengths
}

var shopVisits = map[string]float64{"": 7, "door": 4, "till #+": 3}

func TestZonesVisitsAndRulesOfAFile(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	p := newPipeline(t, shop+"sinks: [{dir: out}, {type: webhook, url: %q}]", shopClip(t), h.url)
	run := mien(t, 0, "run", "-f", p.file)
	require.NotContains(t, run.stdout.String()+run.stderr.String()+mien(t, 0, "graph", p.file).stdout.String(), secret)

	lengths := visitLengths(kit.Rows(t, p.out, "visits"))
	for zone, want := range shopVisits {
		require.InEpsilonSlice(t, []float64{want}, lengths[zone], 0.1, zone)
	}
	events := kit.Rows(t, p.out, "events")
	require.InDeltaSlice(t, []float64{3.2, 7}, kit.Column(events, "pts"), 0.4)
	require.Equal(t, []any{"waiting", "door", "start", "end"}, []any{events[0]["rule"], events[0]["zone"], events[0]["state"], events[1]["state"]})
	for _, face := range kit.Rows(t, p.out, "faces") {
		require.Equal(t, face.Num("x")+face.Num("w")/2 < 160, face["zone"] == "door")
	}
	windows := slices.DeleteFunc(kit.Rows(t, p.out, "windows"), func(row kit.Row) bool { return row["zone"] != "till #+" })
	require.Equal(t, []float64{0, 1}, kit.Column(windows, "people")[:2])
	h.holdsAll(t, p.out)
}

func TestTrialKillsLoseNoEventAndNoVisit(t *testing.T) {
	t.Parallel()
	clip := shopClip(t)
	calm := newPipeline(t, shop, clip)
	mien(t, 0, "run", "-f", calm.file)
	for seed := range times(1, 20) {
		victim := []string{"sinks", "temporal", ingest}[seed%3]
		t.Run(fmt.Sprint(seed, victim), func(t *testing.T) {
			t.Parallel()
			random, h := rand.New(rand.NewPCG(uint64(seed), 1)), newHook(t)
			h.down.Store(seed%2 == 0)
			p := newPipeline(t, shop+"nats: nats://%s\nsinks: [{dir: out}, {type: webhook, url: %q}]", clip, newBroker(t, freeAddress(t), "").address, h.url)
			p.start(ingest, "landmarks,describe,infer", "temporal", "sinks").reach(10_000 + random.Int64N(50_000))
			p.workers[victim].kill()
			h.down.Store(false)
			sameRows(t, calm.out, p.start(victim).finish())
			h.holdsAll(t, p.out)
		})
	}
}

// mqttBroker starts one that keeps nothing when it stops.
func mqttBroker(t *testing.T, address string) *child {
	host, port, _ := net.SplitHostPort(address)
	config := kit.Write(t, t.TempDir()+"/mosquitto.conf", fmt.Sprintf("listener %s %s\nallow_anonymous true\n", port, host))
	return spawn(t, exec.Command("mosquitto", "-c", config)).says("running")
}

// subscribe prints every message, after a 1 if it was retained, and its topic.
func subscribe(t *testing.T, address string) *child {
	host, port, _ := net.SplitHostPort(address)
	return spawn(t, exec.Command("mosquitto_sub", "-h", host, "-p", port, "-t", "#", "-q", "1", "-F", "%r %t %p"))
}

func (c *child) prints(pattern string) string {
	c.t.Helper()
	wanted := regexp.MustCompile(pattern)
	until(c.t, "it prints "+pattern, func() bool { return wanted.MatchString(c.stdout.String()) })
	return wanted.FindString(c.stdout.String())
}

func TestCameraTellsItsReceiversAndItsMetrics(t *testing.T) {
	t.Parallel()
	s, h, address := newStudio(t), newHook(t), freeAddress(t)
	broker := mqttBroker(t, address)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	p := newPipeline(t, shop+"sinks: [{dir: out}, {type: jsonl, dir: '-'}, {type: webhook, url: %q}, {type: mqtt, url: 'mqtt://%s'}]",
		s.url("open"), h.url, address)
	site := freeAddress(t)
	command := mienCommand(t, "run", "-f", p.file, "--http", site)
	command.Stdout = writer
	run := spawn(t, command).says("serving")
	require.NoError(t, errors.Join(reader.Close(), writer.Close()))

	until(t, "the camera's absence is an event", func() bool { return len(h.got("events")) == 1 })
	require.Equal(t, "blind", h.got("events")[0]["rule"])
	h.down.Store(true)
	messages := subscribe(t, address)
	messages.prints(`mien/default/cameras/shop%2F1/state {"up":false,"people":null.*"blind":true`)

	s.film("open", shopClip(t))
	var metrics string
	until(t, "the metrics have her mood at the till", func() bool {
		_, metrics = get(site, "/metrics")
		return strings.Contains(metrics, `mien_zone_expression{camera="shop/1",expression="happiness",zone="till #+"}`)
	})
	for _, name := range regexp.MustCompile(`mien_\w+`).FindAllString(kit.Read(t, kit.Root("deploy/grafana.json"))+kit.Read(t, kit.Root("deploy/alerts.yml")), -1) {
		require.Contains(t, metrics, "\n"+name+"{")
	}
	messages.prints(`mien/default/cameras/shop%2F1/zones/till%20%23%2B/state {"up":true,"people":1`)
	messages.prints(`0 mien/default/events {"table":"events".*"rule":"blind".*"state":"end"`)
	_, config, _ := strings.Cut(messages.prints(`homeassistant/binary_sensor/\w+/\w+/config {"name":"door waiting".*`), " ")
	var sensor map[string]any
	require.NoError(t, json.Unmarshal([]byte(config), &sensor))
	require.Equal(t, "mien/default/cameras/shop%2F1/zones/door/state", sensor["state_topic"])

	messages.kill()
	broker.kill()
	mqttBroker(t, address)
	messages = subscribe(t, address)
	messages.prints(`homeassistant/sensor/.*"name":"people"`)
	messages.prints(`mien/default/status online`)
	messages.prints(`mien/default/visits {"table":"visits"`)
	run.says("the other sinks go on").kill()
	messages.prints(`mien/default/status offline`)

	h.down.Store(false)
	mien(t, 0, "run", "-f", p.file, "--duration", "4s")
	h.holdsAll(t, p.out)
	require.NotContains(t, run.stderr.String(), secret)
}

func TestTrialVisitsOfACameraHaveTheirLengths(t *testing.T) {
	kit.NeedLong(t)
	const rounds = 5
	s := newStudio(t)
	s.film("open", shopClip(t))
	p := newPipeline(t, shop, s.url("open"))
	mien(t, 0, "run", "-f", p.file, "--duration", ((rounds + 1) * 12 * time.Second).String())
	for zone, lengths := range visitLengths(kit.Rows(t, p.out, "visits")) {
		t.Logf("%q: %.1f s, and %.0f s is right", zone, lengths, shopVisits[zone])
		require.InDelta(t, rounds+1.5, len(lengths), 0.5)
		for _, length := range lengths[1 : len(lengths)-1] { // The run may begin or end within one.
			require.InEpsilon(t, shopVisits[zone], length, 0.1, zone)
		}
	}
}
