package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// host is a machine made of namespaces: it has its own network and name, and its own changes to the system's folders.
type host struct {
	t    *testing.T
	name string
	// pid is that of the process that keeps the namespaces.
	pid string
}

// siteNames are the hosts' and the cameras'. Each has the address 192.0.2.N, by its place from 1.
var siteNames = []string{"entrance.example hall.example", "a.example", "b.example", "c.example"}

func newHost(t *testing.T, name string) host {
	const script = `
mount -t tmpfs changes "$1"
for dir in /etc /opt /var /usr/local; do
	mkdir -p "$1/upper$dir" "$1/work$dir"
	mount -t overlay overlay -o "lowerdir=$dir,upperdir=$1/upper$dir,workdir=$1/work$dir" $dir
done
hostname "$2"
ip link set lo up
echo ready >&2
exec sleep 1800`
	keeper := spawn(t, exec.Command("unshare", "--net", "--uts", "--mount", "--propagation", "private", "sh", "-ec", script, "sh", t.TempDir(), name))
	h := host{t, name, strconv.Itoa(keeper.says("ready").command.Process.Pid)}
	for i, names := range siteNames {
		h.shell("/", fmt.Sprintf("echo 192.0.2.%d %s >> /etc/hosts", i+1, names))
	}
	return h
}

func (h host) command(dir string, words ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--target", h.pid, "--net", "--uts", "--mount", "env", "--chdir", dir}, words...)...)
}

func (h host) shell(dir, script string) string {
	return spawn(h.t, h.command(dir, "HOST="+h.name, "sh", "-ec", script)).wait(0).stdout.String()
}

// install stands in for make install, and for the download of the broker.
func (h host) install() {
	h.shell("/", fmt.Sprintf(`
mkdir -p /opt/mien/bin /opt/mien/lib /etc/systemd/system
touch /opt/mien/bin/mien /usr/local/bin/nats-server
mount --bind %q /opt/mien/bin/mien
mount --bind %q /opt/mien/lib
mount --bind "$(command -v nats-server)" /usr/local/bin/nats-server`, mienCommand(h.t).Path, kit.Root(".deps", "env", "lib")))
}

// startUnit runs an installed unit's command as systemd would: as its user, with its variables and its folder.
func (h host) startUnit(unit string) *child {
	template, instance, isInstance := strings.Cut(unit, "@")
	if isInstance {
		template += "@"
	}
	text := h.shell("/", "cat /etc/systemd/system/"+template+".service")
	settings := map[string]string{}
	script := "set -a\n"
	for line := range strings.Lines(strings.NewReplacer("%i", instance, "%H", h.name).Replace(text)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[key] = value
		switch key {
		case "EnvironmentFile":
			script += ". " + value + "\n"
		case "Environment":
			script += value + "\n"
		}
	}
	script += fmt.Sprintf("install -d -o %[1]s /var/lib/%[2]s\nexec setpriv --reuid %[1]s --regid %[1]s --init-groups --no-new-privs --pdeathsig keep %[3]s",
		settings["User"], settings["StateDirectory"], settings["ExecStart"])
	return spawn(h.t, h.command("/", "LD_LIBRARY_PATH=/opt/mien/lib", "sh", "-ec", script))
}

// analysed returns how many frames of a camera this host's worker with decode has had stored.
func (h host) analysed(camera string) int {
	const script = `import urllib.request; print(urllib.request.urlopen("http://127.0.0.1:8421/metrics").read().decode())`
	metrics, _ := h.command("/", "no_proxy=*", "python", "-c", script).Output() // It may not be listening yet.
	count := 0
	if match := regexp.MustCompile(`analysed_total{camera="` + camera + `"} (\d+)`).FindSubmatch(metrics); match != nil {
		count, _ = strconv.Atoi(string(match[1]))
	}
	return count
}

// TestTrialThreeHosts runs the manual's steps as they are written, on a network that is joined to no other.
func TestTrialThreeHosts(t *testing.T) {
	t.Parallel()
	if !kit.Long() || os.Geteuid() != 0 {
		t.Skip("skipped: it needs MIEN_TRIALS=long, and root for its namespaces")
	}
	_, section, _ := strings.Cut(kit.Read(t, kit.Root("docs", "operations.md")), "### Three hosts")
	steps := regexp.MustCompile("(?s)```bash\n(.*?)```").FindAllStringSubmatch(section, -1)
	require.Len(t, steps, 2)
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(kit.Root("examples"))))

	hub := newHost(t, "hub")
	hub.shell("/", "ip link add name hub type bridge; ip address add 192.0.2.1/24 dev hub; ip link set dev hub up")
	hub.shell(folder, strings.Replace(steps[0][1], "the password", secret, 1))
	require.NoError(t, os.Remove(filepath.Join(folder, "ca.key")))
	config := kit.Write(t, t.TempDir()+"/mediamtx.yml", `{rtspAddress: "192.0.2.1:554", rtspTransports: [tcp], rtmp: no, hls: no, webrtc: no, srt: no,
paths: {main: {}}, authInternalUsers: [{user: viewer, pass: `+secret+`, permissions: [{action: publish}, {action: read}]}]}`)
	server := spawn(t, hub.command("/", "mediamtx", config))
	until(t, "MediaMTX listens", func() bool { return strings.Contains(server.stdout.String(), "listener opened") })
	spawn(t, hub.command("/", "ffmpeg", "-v", "error", "-re", "-stream_loop", "-1", "-i", footage(t), "-t", "1800",
		"-c", "copy", "-rtsp_transport", "tcp", "-f", "rtsp", "rtsp://viewer:"+secret+"@hall.example/main"))

	var hosts []host
	units := map[string]*child{}
	for i, name := range siteNames[1:] {
		h := newHost(t, name)
		hub.shell("/", fmt.Sprintf("ip link add name port%[1]d type veth peer name eth0 netns %s; ip link set dev port%[1]d master hub up", i, h.pid))
		h.shell("/", fmt.Sprintf("ip address add 192.0.2.%d/24 dev eth0; ip link set dev eth0 up", i+2))
		h.install()
		enabled := h.shell(folder, `systemctl() { echo "$@"; }`+"\n"+steps[1][1])
		for _, unit := range strings.Fields(strings.TrimPrefix(enabled, "enable --now")) {
			units[name+" "+unit] = h.startUnit(unit)
		}
		hosts = append(hosts, h)
	}
	flows := func(among []host) {
		for _, camera := range []string{"entrance", "hall"} {
			until(t, camera+" gives rows", func() bool {
				return slices.ContainsFunc(among, func(h host) bool { return h.analysed(camera) > 20 })
			})
		}
	}
	flows(hosts[:2])

	stranger := kit.Write(t, t.TempDir()+"/t.yaml", strings.Replace(kit.Read(t, folder+"/cluster.yaml"),
		"{ca: ca.pem, cert: host.pem, key: host.key}", "{ca: "+folder+"/ca.pem}", 1))
	without := spawn(t, hub.command("/", "CAMERA_PASSWORD=x", mienCommand(t).Path, "run", "-f", stranger, "--stages", "infer"))
	require.NotContains(t, without.says("certificate").signal(syscall.SIGTERM).stderr.String(), "joined the pipeline")

	for name, unit := range units {
		if strings.HasPrefix(name, "a.example") {
			unit.kill()
		}
	}
	flows(hosts[1:2])
	units["b.example mien@ingest"].stop()
	units["c.example mien@sinks"].stop()
	results := t.TempDir()
	hosts[2].shell("/", "cp -r /var/lib/mien/. "+results)
	require.Len(t, kit.By[string](kit.Rows(t, results, "faces"), "stream"), 2)
}
