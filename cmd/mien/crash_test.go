package main

import (
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"

	kit "mien/internal/testkit"
)

// With this variable set to the name of a bug, the program meets that bug when it gets SIGUSR1.
const plantedBug = "MIEN_TEST_BUG"

var bugs = map[string]func(){
	"panic": func() { panic("a bug") },
	"fatal error": func() {
		var mutex sync.Mutex
		mutex.Unlock()
	},
	"stack overflow": func() {
		debug.SetMaxStack(1 << 20)
		var recurse func()
		recurse = func() { recurse() }
		recurse()
	},
	"SIGSEGV": func() { // in C, which writes to pixels that may only be read
		pixels, _ := unix.Mmap(-1, 0, 4096, unix.PROT_READ, unix.MAP_ANON|unix.MAP_PRIVATE)
		image, _ := gocv.NewMatFromBytes(64, 64, gocv.MatTypeCV8U, pixels)
		image.SetUCharAt(0, 0, 1)
	},
	"SIGABRT": func() { // in C++, from an exception that nothing catches
		gocv.NewMatWithSize(-1, -1, gocv.MatTypeCV8U)
	},
}

func init() {
	if bug := bugs[os.Getenv(plantedBug)]; bug != nil {
		trigger := make(chan os.Signal, 1)
		signal.Notify(trigger, syscall.SIGUSR1)
		go func() {
			<-trigger
			bug()
		}()
	}
}

// startWaiting starts a worker that waits for its broker, with core dumps allowed as far as they can be.
func startWaiting(t *testing.T, bug string) *child {
	topology := kit.Write(t, t.TempDir()+"/topology.yaml",
		"nats: nats://"+freeAddress(t)+"\nsources: [{url: unused.mp4}]\nsinks: [{type: arrow, dir: out}]")
	worker := mienCommand(t, "run", "-f", topology, "--stages", "temporal")
	command := exec.Command("bash", append([]string{"-c", `ulimit -c hard && exec "$@"`, "bash"}, worker.Args...)...)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), plantedBug+"="+bug)
	return spawn(t, command).says("waiting for the broker")
}

func requireAborted(t *testing.T, c *child, says string) {
	status := c.wait(-1).command.ProcessState.Sys().(syscall.WaitStatus)
	require.Equal(t, syscall.SIGABRT, status.Signal())
	require.False(t, status.CoreDump())
	require.Contains(t, c.stderr.String(), says)
	require.Contains(t, c.stderr.String(), "goroutine 1 ")
}

func TestCrashEndsWithASignalAndNoCoreDump(t *testing.T) {
	t.Parallel()
	for bug := range bugs {
		t.Run(bug, func(t *testing.T) {
			requireAborted(t, startWaiting(t, bug).signal(syscall.SIGUSR1), bug)
		})
	}
	t.Run("SIGQUIT", func(t *testing.T) {
		requireAborted(t, startWaiting(t, "").signal(syscall.SIGQUIT), "SIGQUIT")
	})
	mien(t, exitUsage, "run", "--no-such-flag")
}

func TestUnitRestartsAllButAWrongCall(t *testing.T) {
	t.Parallel()
	unit := kit.Read(t, kit.Root("examples", "mien@.service"))
	require.Regexp(t, `(?s)\[Unit\].*\nStartLimitIntervalSec=0\n.*\[Service\]`, unit)
	require.Contains(t, unit, "\nRestart=on-failure\n")
	require.Contains(t, unit, "\nRestartPreventExitStatus=2\n")
}
