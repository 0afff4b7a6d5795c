package spec

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"mien/internal/setting"
	kit "mien/internal/testkit"
	"mien/models/expression"
	"mien/sinks/files"
	"mien/stages"
	"mien/stages/infer"
)

const sample = `http: ":8420"
x-camera: &camera {fps: 10, timeout: 2s}
sources:
  - {<<: *camera, name: "café 007", url: "rtsp://viewer:${PASSWORD}@127.0.0.1:8554/lobby", fps: 5}
  - {name: 007, url: "$${HOME}.mp4"}
stages:
  infer: {workers: 2, batch: 32, max_wait: 5ms}
sinks:
  - {type: arrow, dir: out, roll_size: 64MB, retain: 30d}
`

func TestValuesAndDefaults(t *testing.T) {
	t.Setenv("PASSWORD", "a#@/:%\n}")
	s, err := Parse("site/topology.yaml", []byte(sample))
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1:8420", s.HTTP)
	require.Equal(t, []Source{
		{Name: "café 007", URL: "rtsp://viewer:a%23%40%2F%3A%25%0A%7D@127.0.0.1:8554/lobby", FPS: 5, FOV: 60, Remember: time.Minute, Transport: "tcp", Timeout: 2 * time.Second},
		{Name: "007", URL: "site/${HOME}.mp4", FOV: 60, Remember: time.Minute, Transport: "tcp", Timeout: 5 * time.Second},
	}, s.Sources)
	require.Equal(t, &infer.Settings{Pool: stages.Pool{Workers: 2}, Device: "cpu", Batch: 32, MaxWait: 5 * time.Millisecond},
		SettingsOf[infer.Settings](&s.Stages))
	require.Len(t, s.Sinks, 1)
	require.Equal(t, &files.Settings{Dir: "site/out", RollEvery: 5 * time.Minute, RollSize: 64_000_000, Retain: 720 * time.Hour}, s.Sinks[0].Settings)

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for _, saved := range []string{"\uFEFF" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), wide, "---\n" + sample + "---\n"} {
		again, err := Parse("site/topology.yaml", []byte(saved))
		require.NoError(t, err)
		require.Empty(t, setting.Differences(s, again))
	}
}

func TestEveryMistakeAtOnce(t *testing.T) {
	_, err := Parse("t.yaml", []byte(`htp: x
sources:
  - {name: a, url: "rtsp://u:hunter/2@host", fps: -1}
  - name: a
    url: "${UNSET_IN_THIS_TEST}"
    transport: tpc
    timeout: 5
    zones: {watch: [[[0, 0], [640, 0], [640, 360]]]}
  - {fps: "2,5", fps: 3}
  - {url: rtsp://u:hun,ter2@host/a}
stages:
  infer: {model: absent.onnx, colour: red}
`))
	require.EqualError(t, err, `t.yaml:1: htp: is not a key here; did you mean http?
t.yaml:1: sinks: is required
t.yaml:3: sources[0].fps: must be at least 0
t.yaml:3: sources[0].url: has / or ? before an @: in a password write / as %2F and ? as %3F; after the host write @ as %40
t.yaml:4: sources[1].name: is also the name of sources[0]
t.yaml:5: sources[1].url: needs the environment variable UNSET_IN_THIS_TEST, which is not set
t.yaml:6: sources[1].transport: must be tcp or udp
t.yaml:7: sources[1].timeout: must be a time with its unit, such as 5ms, 30s, 10m, 12h or 30d
t.yaml:8: sources[1].zones.watch[0]: must list 3 to 256 corners as [x, y], each a share of the frame from 0 to 1
t.yaml:9: sources[2].fps: must be a number, with a point before any decimals
t.yaml:9: sources[2].url: is required
t.yaml:10: sources[3].…: is not a key here; the keys are name, url, fps, frame_rate, min_face, fov, remember, zones, transport, timeout, certificate
t.yaml:10: sources[3].url: must look like rtsp://USER:PASSWORD@HOST:PORT, with any , in a password written as %2C
t.yaml:12: stages.infer.colour: is not a key here; the keys are workers, model, device, batch, max_wait
t.yaml:12: stages.infer.model: model absent.onnx: there is no such file, and the built-in models are: `+strings.Join(expression.Names(), ", "))
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	repeat := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	for text, message := range map[string]string{
		strings.Repeat("#", maxFile+1):        "limit of 4 MB",
		"sources: " + repeat("{}", 5000):      "limit is 4096",
		"sources:\n\t- a":                     "t.yaml:2: this is not YAML",
		"name: a\n---\nname: b":               "t.yaml:2: a second document",
		"stages: &a {<<: [*a, *a, *a, *a]}\n": "stages: must be a mapping",
		fmt.Sprintf("x-a: &a %s\nx-b: &b {zones: {watch: %s}}\nsources: %s", repeat("[0,0]", 200), repeat("*a", 60), repeat("*b", 4000)): "aliases",
	} {
		_, err := Parse("t.yaml", []byte(text))
		require.ErrorContains(t, err, message)
	}
}

func TestShippedTopologiesAreValid(t *testing.T) {
	t.Setenv("LOBBY_PASSWORD", "x")
	t.Setenv("CAMERA_PASSWORD", "x")
	paths, err := filepath.Glob(kit.Root("examples", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		_, err := Load(path)
		require.NoError(t, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("sources: [{url: a, zones: {watch: [[[0, 0], [1, 0], [1, 1]]]}}]\nsinks: [{dir: a}]\nnats: nats://a:b@c"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.Contains(text, []byte("model")) {
			t.Skip("it would open the file that it names")
		}
		if s, err := Parse("t.yaml", text); err == nil {
			require.NotEmpty(t, s.Sinks)
			for _, source := range s.Sources {
				require.NotEmpty(t, source.Name)
				require.Len(t, source.Filter().Zones.Watch, len(source.Zones.Watch))
			}
		}
	})
}

func TestATimezoneAndAFrameRateAreChecked(t *testing.T) {
	const rest = "\nsinks: [{type: arrow, dir: out}]"
	s, err := Parse("t.yaml", []byte("timezone: Europe/Berlin\nsources: [{url: a.hevc, frame_rate: 15}]"+rest))
	require.NoError(t, err)
	require.Equal(t, "Europe/Berlin", s.Timezone)
	_, err = Parse("t.yaml", []byte("timezone: Berlin\nsources: [{url: 'rtsp://127.0.0.1/a', frame_rate: 15}]"+rest))
	require.ErrorContains(t, err, "t.yaml:1: timezone: is not the name of a time zone")
	require.ErrorContains(t, err, "t.yaml:2: sources[0].frame_rate: is for files")
}
