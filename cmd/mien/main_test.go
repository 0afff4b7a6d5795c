package main

import (
	"bytes"
	"cmp"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// These tests run the real program: the test binary, started again with this variable set.
const asMien = "MIEN_TEST_MAIN"

// patience only keeps a broken test from hanging. No test depends on speed.
var patience = time.Duration(times(200, 900)) * time.Second

func TestMain(m *testing.M) {
	if os.Getenv(offline) != "" {
		log.Fatal(restartOffline())
	} else if os.Getenv(asMien) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type buffer struct {
	mutex sync.Mutex
	bytes bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.bytes.Write(p)
}

func (b *buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.bytes.String()
}

// child is a process that ends with its test at the latest.
type child struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr buffer
	done           chan struct{}
}

func spawn(t testing.TB, command *exec.Cmd) *child {
	c := &child{t: t, command: command, done: make(chan struct{})}
	command.Stdout, command.Stderr = &c.stdout, &c.stderr
	command.Env = append(command.Environ(), asMien+"=1")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(t, command.Start())
	go func() {
		_ = command.Wait()
		close(c.done)
	}()
	t.Cleanup(func() {
		if c.kill(); t.Failed() {
			t.Logf("%v said:\n%s%s", command.Args, &c.stdout, &c.stderr)
		}
	})
	return c
}

func mienCommand(t testing.TB, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	return exec.Command(self, args...)
}

func start(t testing.TB, args ...string) *child { return spawn(t, mienCommand(t, args...)) }

// mien runs the program to its end, which must have this exit status.
func mien(t testing.TB, status int, args ...string) *child {
	t.Helper()
	return start(t, args...).wait(status)
}

func (c *child) wait(status int) *child {
	c.t.Helper()
	select {
	case <-c.done:
	case <-time.After(patience):
		c.signal(syscall.SIGQUIT)
		<-c.done
	}
	require.Equal(c.t, status, c.command.ProcessState.ExitCode())
	return c
}

func (c *child) signal(s syscall.Signal) *child {
	_ = c.command.Process.Signal(s)
	return c
}

func (c *child) kill() { <-c.signal(syscall.SIGKILL).done }

func (c *child) stop() *child {
	c.t.Helper()
	return c.signal(syscall.SIGTERM).wait(0)
}

func until(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func (c *child) says(text string) *child {
	c.t.Helper()
	until(c.t, "it says "+text, func() bool { return bytes.Contains([]byte(c.stderr.String()), []byte(text)) })
	return c
}

// analyse runs the short form into a new folder, and returns that.
func analyse(t testing.TB, args ...string) string {
	t.Helper()
	dir := t.TempDir()
	mien(t, 0, append([]string{"run", "-o", dir}, args...)...)
	return dir
}

// excerpt makes a clip of the first seconds of the demo clip, through FFmpeg's options.
func excerpt(t testing.TB, name, seconds string, options ...string) string {
	return kit.FFmpeg(t, name, append([]string{"-t", seconds, "-i", kit.Sample(t, kit.Clip), "-an", "-preset", "ultrafast"}, options...)...)
}

// journalled returns the bytes in a folder's journals.
func journalled(dir string) (size int64) {
	paths, _ := filepath.Glob(filepath.Join(dir, ".mien", "journal-*"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

func sameRows(t testing.TB, want, got string) {
	t.Helper()
	for _, table := range []string{"frames", "faces", "episodes", "windows"} {
		a, b := kit.Without(kit.Rows(t, want, table), "run"), kit.Without(kit.Rows(t, got, table), "run")
		require.True(t, len(a) > 0 || table == "episodes", table)
		require.Equal(t, len(a), len(b), table)
		for i := range a {
			require.Equal(t, a[i], b[i], table)
		}
	}
}

// eachFrameOnce checks a file's rows after a takeover: every frame is there once, and no track id
// comes back once another has taken its place.
func eachFrameOnce(t testing.TB, dir string, count int) {
	t.Helper()
	frames, faces := kit.Rows(t, dir, "frames"), kit.Rows(t, dir, "faces")
	require.Len(t, frames, count)
	require.Len(t, faces, count)
	for i := range count {
		require.Equal(t, []float64{float64(i), float64(i)}, []float64{frames[i].Num("frame"), faces[i].Num("frame")})
	}
	require.True(t, slices.IsSortedFunc(faces, func(a, b kit.Row) int { return cmp.Compare(a.Num("track"), b.Num("track")) }))
}
