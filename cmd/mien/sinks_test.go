package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/results"
)

var awkwardNames = []string{"=1+1", `<script>document.title="run"</script>`, `a,b"c`, "얼굴"}

const everyFormat = `
stages: {describe: {descriptors: ["hog:16"]}}
sinks: [{type: arrow, dir: arrow}, {type: parquet, dir: parquet}, {type: csv, dir: csv}, {type: jsonl, dir: jsonl}]`

func sameValues(t *testing.T, p *pipeline) string {
	return spawn(t, exec.Command("python", "testdata/same_values.py", filepath.Dir(p.file))).wait(0).stdout.String()
}

func TestEveryReaderGetsTheSameValuesFromEveryFormat(t *testing.T) {
	t.Parallel()
	sources := ""
	for i, path := range []string{excerpt(t, "a.mp4", "2"), kit.Sample(t, kit.Group), kit.Sample(t, kit.Portrait), kit.Sample(t, kit.FaceLeaves)} {
		sources += fmt.Sprintf("\n  - {name: %q, url: %q, fps: 5}", awkwardNames[i], path)
	}
	p := newPipeline(t, "sources:%s"+everyFormat, sources)
	mien(t, 0, "run", "-f", p.file)
	require.Regexp(t, `faces \d\d\ntracks [1-9]\nepisodes [1-9]`, sameValues(t, p))

	p = newPipeline(t, "sources: [{url: %q, fps: 1}]"+everyFormat, kit.Sample(t, kit.NoFace))
	mien(t, 0, "run", "-f", p.file)
	require.Contains(t, sameValues(t, p), "faces 0\ntracks 0\nepisodes 0\n")

	s := newStudio(t)
	s.film("open", footage(t))
	p = newPipeline(t, "sources: [{name: camera, url: %q}]"+everyFormat, s.url("open"))
	w := p.watch()
	w.flows("camera", 5)
	w.stop()
	require.Regexp(t, `faces [1-9]`, sameValues(t, p))
}

func TestStandardOutputGetsOneTableAndNothingElse(t *testing.T) {
	t.Parallel()
	clip := excerpt(t, "a.mp4", "1")
	run := mien(t, 0, "run", clip, "-o", "-")
	require.Contains(t, run.stderr.String(), "standard output")
	reader := exec.Command("python", "-c", "import sys, pyarrow as pa; print(pa.ipc.open_stream(sys.stdin.buffer).read_all()['frame'].to_pylist() == list(range(24)))")
	reader.Stdin = strings.NewReader(run.stdout.String())
	require.Equal(t, "True\n", spawn(t, reader).wait(0).stdout.String())
	require.Equal(t, 24, strings.Count(mien(t, 0, "run", clip, "-o", "-", "--format", "jsonl", "--table", "frames").stdout.String(), `"width":640`))
	require.NoDirExists(t, "-")
}

func TestClosedPipeIsAnErrorThatLeavesTheFilesWhole(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, "sources: [{url: %q}]\nsinks: [{dir: out}, {type: csv, dir: '-'}]", kit.Sample(t, kit.Clip))
	command := mienCommand(t)
	run := spawn(t, exec.Command("bash", "-c", `set -o pipefail; "$0" run -f "$1" | head -n 3`, command.Path, p.file)).wait(1)
	require.Contains(t, run.stderr.String(), "broken pipe")
	eachFrameOnce(t, p.out, len(kit.Rows(t, p.out, "frames")))
}

func TestUnwritablePlaceIsAnErrorThatKeepsWhatWasThere(t *testing.T) {
	t.Parallel()
	portrait := kit.Sample(t, kit.Portrait)
	require.Contains(t, mien(t, 1, "run", portrait, "-o", portrait+"/out").stderr.String(), "cannot use the output folder")
	dir := analyse(t, portrait)
	page := kit.Write(t, dir+"/report.html", "earlier")
	full := exec.Command("prlimit", "--fsize=1000", mienCommand(t).Path, "report", dir, "--overwrite")
	require.Contains(t, spawn(t, full).wait(1).stderr.String(), "file too large")
	require.Equal(t, "earlier", kit.Read(t, page))
	require.Contains(t, mien(t, 1, "summarize", dir, "-o", dir+"/absent/a.csv").stderr.String(), "cannot write "+dir+"/absent/a.csv: no such file")
}

func manifests(t *testing.T, dir string) (all []results.Manifest) {
	paths, err := results.ManifestPaths(dir)
	require.NoError(t, err)
	all = make([]results.Manifest, len(paths))
	for i, path := range paths {
		require.NoError(t, json.Unmarshal([]byte(kit.Read(t, path)), &all[i]))
	}
	return all
}

func TestResumeLeavesFinishedInputsAndKeepsToItsSettings(t *testing.T) {
	t.Parallel()
	dir, portrait, late := t.TempDir(), kit.Sample(t, kit.Portrait), t.TempDir()+"/late.jpg"
	mien(t, 1, "run", portrait, late, "-o", dir)
	kit.Write(t, late, kit.Read(t, portrait))
	for message, flags := range map[string][]string{`gaze was "false" and is "true"`: {"--gaze"}, "holds results as arrow": {"--format", "csv"}} {
		require.Contains(t, mien(t, 2, append([]string{"run", late, "-o", dir, "--resume"}, flags...)...).stderr.String(), message)
	}
	require.Contains(t, mien(t, 0, "run", portrait, late, "-o", dir, "--resume").stdout.String(), "frames       1\n")
	require.Len(t, kit.Rows(t, dir, "faces"), 2)

	runs := manifests(t, dir)
	require.Len(t, runs, 2)
	require.Equal(t, codecs.Outcome{Status: codecs.Failed, Cause: "no such file or directory"}, runs[0].Inputs[1].Outcome)
	done := codecs.Outcome{Status: codecs.Complete}
	content, err := codecs.ContentOf(portrait)
	require.NoError(t, err)
	require.Equal(t, []results.Input{
		{Stream: portrait, Path: codecs.RealPath(portrait), Content: &content, Run: runs[0].Run, Outcome: done},
		{Stream: late, Path: late, Content: &content, Run: runs[1].Run, Outcome: done},
	}, runs[1].Inputs)
	require.True(t, runs[1].Ended.After(runs[1].Started))
	kit.Write(t, late, kit.Read(t, kit.Sample(t, kit.Group)))
	require.Contains(t, mien(t, 1, "run", late, "-o", dir, "--resume").stderr.String(), "from another file")
	mien(t, 0, "run", portrait, "-o", dir, "--overwrite", "--format", "csv")
	require.Len(t, manifests(t, dir), 1)
}

func TestServiceResumesFromJetStream(t *testing.T) {
	t.Parallel()
	b := newBroker(t, freeAddress(t), "")
	p := newPipeline(t, "name: site\nsources: [{url: %q}]\nsinks: [{type: nats, url: 'nats://%s'}]", excerpt(t, "a.mp4", "4"), b.address)
	mien(t, 0, "run", "-f", p.file)
	b.kill()
	b.start(t)

	rows := 0
	for received := true; received; { // The service connects anew for each message.
		conn, err := nats.Connect(b.address)
		require.NoError(t, err)
		js, err := jetstream.New(conn)
		require.NoError(t, err)
		consumer, err := js.CreateOrUpdateConsumer(t.Context(), "mien_site_rows", jetstream.ConsumerConfig{Durable: "service", FilterSubject: "mien.site.rows.faces"})
		require.NoError(t, err)
		if received = consumer.CachedInfo().NumPending > 0; received {
			message, err := consumer.Next(jetstream.FetchMaxWait(patience))
			require.NoError(t, err)
			require.Equal(t, []string{strconv.Itoa(rows), "0"}, []string{message.Headers().Get("Mien-First-Row"), message.Headers().Get("Mien-Missed")})
			reader, err := ipc.NewReader(bytes.NewReader(message.Data()))
			require.NoError(t, err)
			require.True(t, reader.Next())
			require.Equal(t, strconv.Itoa(rows), reader.Record().Column(3).ValueStr(0))
			rows += int(reader.Record().NumRows())
			require.NoError(t, message.DoubleAck(t.Context()))
		}
		conn.Close()
	}
	require.Equal(t, 96, rows)
}

func TestAbsentBrokerStallsNothingAndItsLossIsTold(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, "sources: [{url: %q}]\nsinks: [{dir: out}, {type: nats, url: 'nats://me:%s@%s'}]", kit.Sample(t, kit.Portrait), secret, freeAddress(t))
	said := mien(t, 1, "run", "-f", p.file).stderr.String()
	require.Contains(t, said, "4 rows did not reach the nats sink's broker")
	require.NotContains(t, said, secret)
	eachFrameOnce(t, p.out, 1)
}

func certificate(t *testing.T) (cert, key string) {
	cert, key = t.TempDir()+"/cert.pem", t.TempDir()+"/key.pem"
	spawn(t, exec.Command("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
		"-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert)).wait(0)
	return cert, key
}

func TestFlightServesStoredAndLiveRows(t *testing.T) {
	t.Parallel()
	s, address := newStudio(t), freeAddress(t)
	s.film("open", footage(t))
	cert, key := certificate(t)
	p := newPipeline(t, `{token: %s, tls: {cert: %q, key: %q}, sources: [{name: a, url: %[4]q}, {name: b, url: %[4]q}],
		sinks: [{type: parquet, dir: out, roll_every: 2s}, {type: flight, address: %q}]}`, secret, cert, key, s.url("open"), address)
	run := start(t, "run", "-f", p.file).says("serving Arrow Flight")
	spawn(t, exec.Command("python", "testdata/flight_client.py", address, cert, secret)).wait(0)
	require.NotContains(t, run.stop().stderr.String()+kit.Read(t, results.ManifestPath(p.out, manifests(t, p.out)[0].Run)), secret)
}

func TestOtherAddressesNeedAToken(t *testing.T) {
	t.Setenv("MIEN_TOKEN", "")
	p := newPipeline(t, "http: 0.0.0.0:1\nsources: [{url: a.mp4}]\nsinks: [{type: flight, address: '[::]:1'}, {type: csv}, {dir: a, url: b}, {dir: ./a}, {type: nats}]")
	said := mien(t, 2, "validate", p.file).stderr.String()
	for _, mistake := range []string{
		":1: http: is not a loopback address, and so needs a token", "sinks[0].address: is not a loopback", "sinks[1].dir: is required",
		"sinks[2].url: does not count", "sinks[3].dir: is also that of sinks[2]", "sinks[4].url: is required",
	} {
		require.Contains(t, said, mistake)
	}
}
