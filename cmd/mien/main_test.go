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

	"mien/codecs"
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
	var err error
	if clipResults.dir, err = os.MkdirTemp("", "mien-test-"); err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	_ = os.RemoveAll(clipResults.dir)
	os.Exit(status)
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
	if command.Stdout == nil {
		command.Stdout = &c.stdout
	}
	command.Stderr = &c.stderr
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

// clipResults has the results that tests share, and only read.
var clipResults struct {
	dir string
	// runs has a *sync.Once for each output folder.
	runs sync.Map
}

// runOnce fills an output folder for the first test that asks for it, and returns the folder.
func runOnce(t testing.TB, dir string, args ...string) string {
	once, _ := clipResults.runs.LoadOrStore(dir, new(sync.Once))
	once.(*sync.Once).Do(func() { mien(t, 0, append([]string{"run", "-o", dir}, args...)...) })
	return dir
}

// undisturbed returns the folder of an undisturbed run on the demo clip.
func undisturbed(t testing.TB) string { return runOnce(t, clipResults.dir, kit.Sample(t, kit.Clip)) }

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

// sameRows compares every table of two folders, but for the column run.
func sameRows(t testing.TB, want, got string) {
	t.Helper()
	for _, declared := range codecs.Tables(codecs.Run{}) {
		table := declared.Name
		if _, err := os.Stat(filepath.Join(want, table)); err != nil && declared.Omitted {
			require.NoDirExists(t, filepath.Join(got, table))
			continue
		}
		a := kit.Without(kit.Rows(t, want, table), "run")
		b := kit.Without(kit.Rows(t, got, table), "run")
		require.True(t, len(a) > 0 || slices.Contains([]string{"episodes", "visits", "events"}, table), table)
		require.Equal(t, len(a), len(b), table)
		for i := range a {
			require.Equal(t, a[i], b[i], table)
		}
	}
}

// eachFrameOnce checks the rows of a file of one face: every frame is there once, and no track id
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
