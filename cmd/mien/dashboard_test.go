package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
)

// fourFaces is a clip of 800×450 with one face on the left, a masked one on the right, and between them one near
// and one far.
func fourFaces(t testing.TB) string {
	const layout = "fps=4,crop=360:360:260:0,split=4[a][b][c][d];[a]scale=240:240[left];" +
		"[b]scale=240:240[near];[c]scale=90:90[far];[d]scale=240:240,drawbox=40:140:170:90:0x6699cc:fill[masked];" +
		"[left][near][far][masked]xstack=4:layout=10_100|280_20|350_360|560_100:fill=gray"
	return kit.FFmpeg(t, "four.mkv", "-ss", "10.5", "-t", "4", "-i", kit.Sample(t, kit.Clip), "-an",
		"-preset", "ultrafast", "-g", "4", "-vf", layout)
}

// With lobbyKeys, each of fourFaces meets another fate.
const (
	lobbyKeys = "min_face: 80, zones: {ignore: [[[0, 0], [0.3, 0], [0.3, 1], [0, 1]]], " +
		"areas: {till: [[0.35, 0], [0.66, 0], [0.66, 0.62], [0.35, 0.62]]}}"
	oneOfEach = "1 usable. Rejected: 1 for size, 1 for zone, 1 for quality."
)

func lobbyCamera(t *testing.T) string {
	s := newStudio(t)
	s.film("open", fourFaces(t))
	return s.url("open")
}

func TestDashboardSaysWhyThereAreNoFaces(t *testing.T) {
	t.Parallel()
	files := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(kit.Sample(t, kit.Clip)))))
	t.Cleanup(files.Close)
	camera := lobbyCamera(t)
	lobby := fmt.Sprintf("  - {name: lobby, url: %q, %s}\n", camera, lobbyKeys)
	others := fmt.Sprintf(`pictures: true
rules: [{name: queue, camera: lobby, zone: till, when: "people >= 1"}]
sinks: [{dir: out}]
sources:
  - {name: slow, url: %q, fps: 0.4}
  - {name: yard, url: "rtsp://viewer:%s@%s/a"}
`, camera, secret, freeAddress(t))
	w := newPipeline(t, "%s%s  - {name: archive, url: '%s/%s'}", others, lobby, files.URL, kit.Clip).watch()
	page := browse(t, "http://"+w.http+"/")

	page.atEachWidth(func(width string) {
		page.shows("2 of 4")
		page.matches("document.title", `^⚠ archive failed, and \d more · Mien: default$`)
		page.matches(textOf(".troubles"), `^archive failed · since [\d:]+: .*a recording.*\nyard is down · since [\d:]+: .*connection refused`)
		page.choose("slow")
		page.matches(textOf(".cameras li:last-child"), `slow\n● up\n+0\.\d\d frames/s · .*\d+ ms · [34] people`)
		page.matches(textOf(".verdicts"), "^[23] usable")
		page.choose("lobby")
		page.shows(oneOfEach)
		page.matches(textOf(".verdicts"), `1 wrong zone .*\n+2 (neutral|happiness|surprise|sadness) quality (1\.00|0\.[4-9]\d)`+
			`.*\n+3 too small \d\d px, and min_face is 80\n+4 low quality `)
		page.matches(textOf(".zones li:last-child"), `(?s)^till\n+1 person · 1 usable · attention \d+% · valence .*queue holds`)
		page.matches("document.querySelector('.frame img')?.naturalWidth", "^640$")
		page.isReadable()
		page.shootThemes("dashboard-" + width)
	})
	require.NotContains(t, page.text("document.body.innerText"), secret)

	// The ignore zone moves from the left face to the masked one, by the YAML that the page gives.
	page.press("Edit zones")
	page.press("Remove")
	page.press("Add ignore zone")
	page.drag(0.7, 0.2, 0.999, 0.8)
	page.press("Copy YAML")
	kit.Write(t, w.file, others+"  - name: lobby\n    min_face: 80\n    url: "+camera+"\n"+page.clipboard())
	w.signal(syscall.SIGHUP).says("reloaded the topology")
	page.shows("2 usable. Rejected: 1 for size, 1 for zone, 0 for quality.")
	page.shows("2 of 3")
	require.NotContains(t, page.text("document.body.innerText"), "archive")
}

func TestDashboardOfAggregatesShowsNoFace(t *testing.T) {
	t.Parallel()
	w := newPipeline(t, "pictures: true\nstages: {temporal: {aggregates_only: 2}}\nsources: [{name: lobby, url: %q, %s}]",
		lobbyCamera(t), lobbyKeys).watch()
	page := browse(t, "http://"+w.http+"/")
	page.atEachWidth(func(width string) {
		for _, text := range []string{"smallest face, 80 px", "lets out only aggregates"} {
			page.shows(text)
		}
		page.matches(textOf(".zones li:last-child"), `^till\n+not known`)
		require.Equal(t, "0 2", page.text("`${document.querySelectorAll('img, .box:not(.smallest)').length} "+
			"${document.querySelectorAll('polygon').length}`"))
		page.shootThemes("aggregates-" + width)
	})
	scene := w.scene("lobby")
	require.Empty(t, scene.Faces)
	require.Empty(t, scene.Picture)
}

// scene waits for a frame of a camera, as the page gets it.
func (w *watch) scene(camera string) (scene codecs.Scene) {
	until(w.t, "a scene comes", func() bool {
		_, text := get(w.http, "/scene?camera="+camera)
		require.NoError(w.t, json.Unmarshal([]byte(text), &scene))
		return scene.Width > 0
	})
	return scene
}

func TestDashboardOfACluster(t *testing.T) {
	t.Parallel()
	broker := newBroker(t, freeAddress(t), "")
	p := newPipeline(t, "nats: nats://%s\npictures: true\nsources: [{name: lobby, url: %q, %s}]", broker.address, lobbyCamera(t), lobbyKeys)
	w := p.start(ingest, "infer").watch("--stages", "landmarks,describe,temporal,sinks")
	page := browse(t, "http://"+w.http+"/")
	page.shows(oneOfEach)
	page.matches("document.querySelector('.frame img')?.naturalWidth", "^640$")
	page.matches("document.querySelectorAll('.workers .good').length", "^4$")
	keepsNoPicture(t, w, broker)

	infer := p.workers["infer"]
	infer.kill()
	page.atEachWidth(func(width string) {
		page.matches("document.title", "^⚠ No worker runs infer · ")
		page.matches(textOf(".cameras"), `lobby\n◆ stalled\n+since [\d:]+: no worker runs infer`)
		page.matches(textOf(".workers"), fmt.Sprintf(`■ down\n.*process %d · since [\d:]+\ninfer`, infer.command.Process.Pid))
		page.shows("0 of 1")
		page.isReadable()
		page.shootThemes("worker-" + width)
	})

	p.start("infer")
	page.shows("1 of 1")
	broker.signal(syscall.SIGSTOP) // One that hangs is harder to notice than one that is gone.
	page.atEachWidth(func(width string) {
		page.matches(textOf(".troubles"), `^The broker is out of reach · since [^\n]*$`)
		page.matches(textOf(".cameras"), `lobby\n\? unknown`)
		page.shootThemes("broker-" + width)
	})
	broker.signal(syscall.SIGCONT)
	page.shows("1 of 1")
	page.shows(oneOfEach)
}

// keepsNoPicture asks for a picture, and checks that no stream would take it in, and that no file has one.
func keepsNoPicture(t *testing.T, w *watch, broker *broker) {
	conn, err := nats.Connect("nats://" + broker.address)
	require.NoError(t, err)
	defer conn.Close()
	all, err := conn.SubscribeSync(">")
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	picture := w.scene("lobby").Picture
	tables := picture[:128] // Every picture starts with the same tables.
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	for found := false; !found; {
		message, err := all.NextMsg(patience)
		require.NoError(t, err)
		if bytes.Contains(message.Data, tables) {
			_, err := js.StreamNameBySubject(t.Context(), message.Subject)
			require.ErrorIs(t, err, jetstream.ErrStreamNotFound, message.Subject)
			found = bytes.Contains(message.Data, picture)
		}
	}
	for _, dir := range []string{broker.store, w.out} {
		require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				require.False(t, strings.Contains(kit.Read(t, path), string(tables)), path)
			}
			return err
		}))
	}
}

func TestSnapshotDrawsWhatTheDashboardDoes(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, "sources: [{name: lobby, url: %q, %s}]", fourFaces(t), lobbyKeys)
	path := filepath.Join(t.TempDir(), "lobby.png")
	said := mien(t, 0, "snapshot", p.file, "lobby", "-o", path).stdout.String()
	require.Contains(t, said, "faces: 1 usable; rejected: 1 for size, 1 for zone, 1 for quality")

	picture, err := png.Decode(strings.NewReader(kit.Read(t, path)))
	require.NoError(t, err)
	marks := func(left, top, right, bottom int) (seen [2]bool) {
		for y := top; y < bottom; y++ {
			for x := left; x < right; x++ {
				r, g, b, _ := picture.At(x, y).RGBA()
				colour := [3]uint32{r >> 8, g >> 8, b >> 8}
				seen[0] = seen[0] || colour == [3]uint32{0, 158, 115}
				seen[1] = seen[1] || colour == [3]uint32{230, 159, 0}
			}
		}
		return seen
	}
	usable, rejected := [2]bool{true, false}, [2]bool{false, true}
	require.Equal(t, [][2]bool{rejected, usable, rejected, rejected},
		[][2]bool{marks(10, 100, 250, 340), marks(280, 20, 520, 260), marks(350, 360, 440, 450), marks(560, 100, 800, 340)})
}

func TestDashboardRefusesStrangers(t *testing.T) {
	t.Setenv("MIEN_TOKEN", secret)
	w := newPipeline(t, "hosts: [mien.example]\nsources: [{name: lobby, url: 'rtsp://%s/a'}]", freeAddress(t)).watch()
	ask := func(path, host, origin, password string) int {
		request, err := http.NewRequest(http.MethodGet, "http://"+w.http+path, nil)
		require.NoError(t, err)
		request.SetBasicAuth("anyone", password)
		if request.Host = host; origin != "" {
			request.Header.Set("Origin", origin)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	for _, path := range []string{"/", "/state", "/metrics"} {
		require.Equal(t, []int{200, 200, 401, 403, 403, 403}, []int{
			ask(path, w.http, "http://"+w.http, secret), ask(path, "mien.example", "", secret), ask(path, w.http, "", "wrong"),
			ask(path, "other.example", "", secret), ask(path, w.http, "http://other.example", secret), ask(path, w.http, "null", secret),
		}, path)
	}
	status, body := get(w.http, "/healthz")
	require.Equal(t, http.StatusOK, status)
	require.NotContains(t, body, "lobby")
}
