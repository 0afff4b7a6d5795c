package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/sinks/results"
)

// times returns how often a trial runs: in make test, and in make trials.
func times(quick, long int) int {
	if kit.Long() {
		return long
	}
	return quick
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// broker is a real nats-server on loopback.
type broker struct {
	*child
	address, store, config string
}

func newBroker(t testing.TB, address, extra string) *broker {
	b := &broker{address: address, store: t.TempDir()}
	b.config = kit.Write(t, filepath.Join(t.TempDir(), "nats.conf"), fmt.Sprintf("listen: %s\njetstream {store_dir: %q}\n%s", address, b.store, extra))
	return b.start(t)
}

func (b *broker) start(t testing.TB) *broker {
	b.child = spawn(t, exec.Command("nats-server", "-c", b.config)).says("Server is ready")
	return b
}

// pipeline is a topology file, and a process for each group of its stages.
type pipeline struct {
	t         testing.TB
	file, out string
	workers   map[string]*child
}

const ingest = "decode,detect"

var groups = []string{ingest, "landmarks", "describe", "infer", "temporal", "sinks"}

func newPipeline(t testing.TB, format string, values ...any) *pipeline {
	dir := t.TempDir()
	text := fmt.Sprintf(format, values...)
	if !strings.Contains(text, "sinks:") {
		text += "\nsinks: [{type: arrow, dir: out}]\n"
	}
	return &pipeline{t, kit.Write(t, dir+"/topology.yaml", text), dir + "/out", map[string]*child{}}
}

func filePipeline(t testing.TB, address, path string) *pipeline {
	return newPipeline(t, "nats: nats://%s\nsources: [{url: %q}]", address, path)
}

func (p *pipeline) start(groups ...string) *pipeline {
	for _, group := range groups {
		p.workers[group] = start(p.t, "run", "-f", p.file, "--stages", group)
	}
	return p
}

// reach waits until the journal has a size, or has been rolled into the tables.
func (p *pipeline) reach(journalBytes int64) *pipeline {
	until(p.t, "the file is under way", func() bool {
		parts, _ := results.Parts(p.out, "frames")
		return journalled(p.out) > journalBytes || len(parts) > 0
	})
	return p
}

// finish waits for the files to end, stops the other workers, and returns the output folder.
func (p *pipeline) finish() string {
	p.workers[ingest].wait(0)
	for _, worker := range p.workers {
		worker.says("joined the pipeline").stop() // A signal would kill one that is still being loaded.
	}
	return p.out
}

// midFile returns a size that the demo clip's journal has somewhere between a tenth and a half.
func midFile(seed int) int64 { return 40_000 + rand.New(rand.NewPCG(uint64(seed), 0)).Int64N(140_000) }

func TestTrialWorkersGiveTheRowsOfOneProcess(t *testing.T) {
	t.Parallel()
	clip, address := kit.Sample(t, kit.Clip), freeAddress(t)
	p := filePipeline(t, address, clip).start(groups...)
	p.workers["second infer"] = start(t, "run", "-f", p.file, "--stages", "describe,infer")
	p.workers[ingest].says("waiting for the broker")
	newBroker(t, address, "")
	want := undisturbed(t)
	sameRows(t, want, p.finish())

	// Again on the same broker, with temporal as the last to come.
	p = filePipeline(t, address, clip).start(ingest, "landmarks,describe,infer,sinks").reach(0)
	sameRows(t, want, p.start("temporal").finish())
}

// underWay starts a worker for each group of stages on the demo clip, and waits until they are in its middle.
func underWay(t *testing.T, seed int) *pipeline {
	return filePipeline(t, newBroker(t, freeAddress(t), "").address, kit.Sample(t, kit.Clip)).start(groups...).reach(midFile(seed))
}

// victims are the groups of stages, with those that keep state first.
var victims = []string{"temporal", ingest, "sinks", "infer", "landmarks", "describe"}

func TestTrialKilledWorkerChangesNoRow(t *testing.T) {
	t.Parallel()
	for seed := range times(4, 30) {
		victim := victims[seed%len(victims)]
		t.Run(fmt.Sprint(seed, victim), func(t *testing.T) {
			t.Parallel()
			p := underWay(t, seed)
			p.workers[victim].kill()
			sameRows(t, undisturbed(t), p.start(victim).finish())
		})
	}
}

// pause is longer than a claim lasts, so that a second worker takes over.
const pause = 9 * time.Second

func TestTrialFrozenWorkerChangesNoRow(t *testing.T) {
	t.Parallel()
	for seed := range times(1, 12) {
		victim := victims[seed%len(victims)]
		t.Run(fmt.Sprint(seed, victim), func(t *testing.T) {
			t.Parallel()
			p := underWay(t, seed)
			frozen := p.workers[victim].signal(syscall.SIGSTOP)
			p.start(victim)
			time.Sleep(pause)
			frozen.signal(syscall.SIGCONT)
			if victim == ingest {
				frozen.wait(0)
			} else {
				p.workers["thawed"] = frozen
			}
			sameRows(t, undisturbed(t), p.finish())
		})
	}
}

func TestTrialStandbySinksWaitAndDeleteNothing(t *testing.T) {
	t.Parallel()
	faults := []string{"frozen", "killed", "stopped", "broker restarted"}
	for seed := range times(2, 8) {
		fault := faults[seed%len(faults)]
		t.Run(fmt.Sprint(seed, fault), func(t *testing.T) {
			t.Parallel()
			b := newBroker(t, freeAddress(t), "")
			p := filePipeline(t, b.address, kit.Sample(t, kit.Clip))
			owner := start(t, "run", "-f", p.file, "--stages", "sinks", "--overwrite")
			until(t, "the owner has the folder", func() bool {
				_, err := os.Stat(filepath.Join(p.out, ".mien"))
				return err == nil
			})
			p.workers["standby"] = start(t, "run", "-f", p.file, "--stages", "sinks", "--overwrite").says("stands by")
			p.start(ingest, "landmarks,describe,infer,temporal").reach(midFile(seed))
			switch fault {
			case "frozen":
				owner.signal(syscall.SIGSTOP)
				p.workers["standby"].says("waiting for another process to let go")
				p.workers["owner"] = owner.signal(syscall.SIGCONT)
			case "killed":
				owner.kill()
			case "stopped":
				owner.stop()
			default:
				b.kill()
				b.start(t)
				p.workers["owner"] = owner
			}
			sameRows(t, undisturbed(t), p.finish())
		})
	}
}

func TestTrialBrokerRestarts(t *testing.T) {
	t.Parallel()
	for seed := range times(1, 5) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b := newBroker(t, freeAddress(t), "")
			p := filePipeline(t, b.address, kit.Sample(t, kit.Clip)).start(groups...).reach(midFile(seed))
			b.kill()
			b.start(t)
			sameRows(t, undisturbed(t), p.finish())
		})
	}
}

func TestTrialOneOfThreeBrokersDies(t *testing.T) {
	t.Parallel()
	for seed := range times(1, 6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			routes := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
			var brokers []*broker
			var addresses []string
			for i, route := range routes {
				b := newBroker(t, freeAddress(t), fmt.Sprintf(`server_name: n%d
					cluster {name: c, listen: %s, routes: ["nats://%s"]}`, i, route, strings.Join(routes, `", "nats://`)))
				brokers, addresses = append(brokers, b), append(addresses, b.address)
			}
			p := filePipeline(t, strings.Join(addresses, ",nats://"), kit.Sample(t, kit.Clip)).start(groups...).reach(midFile(seed))
			brokers[seed%3].kill()
			sameRows(t, undisturbed(t), p.finish())
		})
	}
}

func TestTrialFullDiskAcknowledgesNothingUnwritten(t *testing.T) {
	t.Parallel()
	clip := kit.Sample(t, kit.Clip)
	p := filePipeline(t, newBroker(t, freeAddress(t), "").address, clip).start(groups[:5]...)
	limited := mienCommand(t, "run", "-f", p.file, "--stages", "sinks")
	full := spawn(t, exec.Command("bash", append([]string{"-c", `ulimit -f 100 && exec "$@"`, "bash"}, limited.Args...)...)).wait(1)
	require.Regexp(t, "cannot write the results: .*journal.*file too large", full.stderr.String())
	sameRows(t, undisturbed(t), p.start("sinks").finish())
}

func TestCrowdedFrameCrossesWithoutReachingTheBrokersDisk(t *testing.T) {
	t.Parallel()
	crowd := kit.FFmpeg(t, "crowd.png", "-stream_loop", "99", "-i", excerpt(t, "one.mp4", "0.01"), "-vf", "crop=360:360:260:0,scale=160:160,tile=10x10", "-frames:v", "1")
	b := newBroker(t, freeAddress(t), "")
	out := newPipeline(t, "nats: nats://%s\nsources: [{url: %q, min_face: 60}]", b.address, crowd).start(groups...).finish()
	sameRows(t, analyse(t, crowd, "--min-face", "60"), out)
	require.Len(t, kit.Rows(t, out, "faces"), 100)

	require.NoError(t, filepath.WalkDir(b.store, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			require.Less(t, len(kit.Read(t, path)), 4096, path)
		}
		return err
	}))
}

func TestPipelinesShareABrokerAndRefuseStrangers(t *testing.T) {
	t.Parallel()
	b, clip := newBroker(t, freeAddress(t), ""), excerpt(t, "a.mp4", "1")
	const topology = "nats: nats://%s\nname: %s\nsources: [{url: %q, fps: %d}]"
	all := newPipeline(t, topology, b.address, "one", clip, 0).start("landmarks,describe,infer,temporal,sinks")
	all.workers["landmarks,describe,infer,temporal,sinks"].says("joined")

	stranger := newPipeline(t, topology, b.address, "one", clip, 2).start("infer").workers["infer"].wait(2)
	require.Contains(t, stranger.stderr.String(), "differs from the running ones in its sources")
	retrained := kit.Write(t, t.TempDir()+"/other.onnx", kit.Read(t, kit.Root("models/expression/weights/dual-channel.onnx"))+"\x32\x01x")
	stranger = newPipeline(t, topology+"\nstages: {infer: {model: %q}}", b.address, "one", clip, 0, retrained).start("infer").workers["infer"].wait(2)
	require.Contains(t, stranger.stderr.String(), "differs from the running ones in its model")

	few := newPipeline(t, topology, b.address, "two", clip, 2).start(ingest, "landmarks,describe,infer,temporal,sinks")
	eachFrameOnce(t, all.start(ingest).finish(), 24)
	require.Equal(t, []float64{0, 12}, kit.Column(kit.Rows(t, few.finish(), "frames"), "frame"))
}

func TestUnreadableMessageIsCountedOnce(t *testing.T) {
	t.Parallel()
	b, http := newBroker(t, freeAddress(t), ""), freeAddress(t)
	start(t, "run", "-f", filePipeline(t, b.address, "unused.mp4").file, "--stages", "infer", "--http", http).says("serving")
	conn, err := nats.Connect(b.address)
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	for _, message := range []string{"\x09from a later release", "\x01damaged"} {
		_, err = js.Publish(t.Context(), "mien.default.infer", []byte(message))
		require.NoError(t, err)
	}
	until(t, "the messages are gone", func() bool {
		stream, err := js.Stream(t.Context(), "mien_default_infer")
		return err == nil && stream.CachedInfo().State.Msgs == 0
	})
	require.Equal(t, 2.0, scrape(t, http)[`mien_stage_errors_total{stage="infer"}`])
}

func TestBrokerWithTLSAndAPassword(t *testing.T) {
	cert, key := certificate(t)
	b := newBroker(t, freeAddress(t), fmt.Sprintf(`tls {cert_file: %[1]q, key_file: %q, ca_file: %[1]q, verify: true}
		authorization {user: mien, password: %[3]q}`, cert, key, awkwardPassword))
	const topology = "nats: 'tls://mien:${PASSWORD}@%s'\nnats_tls: {ca: %[2]q, cert: %[2]q, key: %q}\nsources: [{url: %q}]"
	p := newPipeline(t, topology, b.address, cert, key, kit.Sample(t, kit.Portrait))

	t.Setenv("PASSWORD", "wrong"+awkwardPassword)
	refused := mien(t, 1, "run", "-f", p.file).stderr.String()
	require.Contains(t, refused, "Authorization Violation")
	require.NotContains(t, refused, secret)
	t.Setenv("PASSWORD", awkwardPassword)
	mien(t, 0, "run", "-f", p.file)
	eachFrameOnce(t, p.out, 1)
}

func TestBrokerWithACredentialsFile(t *testing.T) {
	t.Parallel()
	operator, _ := nkeys.CreateOperator()
	public := func(pair nkeys.KeyPair) string {
		key, err := pair.PublicKey()
		require.NoError(t, err)
		return key
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		require.NoError(t, err)
		return token
	}
	system, _ := nkeys.CreateAccount()
	account, _ := nkeys.CreateAccount()
	user, _ := nkeys.CreateUser()
	claims := jwt.NewAccountClaims(public(account))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, Streams: -1, Consumer: -1}
	seed, _ := user.Seed()
	credentials, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(public(user)), account), seed)
	require.NoError(t, err)

	b := newBroker(t, freeAddress(t), fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%[2]s: %q, %s: %q}",
		sign(jwt.NewOperatorClaims(public(operator)), operator), public(system), sign(jwt.NewAccountClaims(public(system)), operator),
		public(account), sign(claims, operator)))
	p := newPipeline(t, "nats: nats://%s\nnats_credentials: mien.creds\nsources: [{url: %q}]", b.address, kit.Sample(t, kit.Portrait))
	kit.Write(t, filepath.Join(filepath.Dir(p.file), "mien.creds"), string(credentials))
	mien(t, 0, "run", "-f", p.file)
	eachFrameOnce(t, p.out, 1)
}

func TestBrokerThatCanNeverTakeAFaceStopsTheRunWithTheCause(t *testing.T) {
	t.Parallel()
	p := filePipeline(t, newBroker(t, freeAddress(t), "max_payload: 2KB").address, kit.Sample(t, kit.Portrait))
	require.Contains(t, mien(t, 1, "run", "-f", p.file).stderr.String(), "max_payload of 2048 bytes is too low")
}
