package main

import (
	"os"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	kit "mien/internal/testkit"
)

// With this variable set, the program starts under a filter that kills it if it makes an internet socket.
const offline = "MIEN_TEST_OFFLINE"

func restartOffline() error {
	const load, equals, verdict = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	const call, firstArgument = 0, 16
	filter := []unix.SockFilter{
		{Code: load, K: call}, {Code: equals, K: unix.SYS_SOCKET, Jf: 4},
		{Code: load, K: firstArgument}, {Code: equals, K: unix.AF_INET, Jt: 1}, {Code: equals, K: unix.AF_INET6, Jf: 1},
		{Code: verdict, K: unix.SECCOMP_RET_KILL_PROCESS}, {Code: verdict, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program))); errno != 0 {
		return errno
	}
	if err := os.Unsetenv(offline); err != nil {
		return err
	}
	return syscall.Exec(os.Args[0], os.Args, os.Environ())
}

func TestDefaultRunOpensNoConnection(t *testing.T) {
	clip := excerpt(t, "a.mp4", "1")
	t.Setenv(offline, "1")
	dir := analyse(t, clip, "--gaze")
	eachFrameOnce(t, dir, 24)
	mien(t, 0, "report", dir)

	listener := mien(t, -1, "run", kit.Sample(t, kit.Portrait), "-o", t.TempDir(), "--http", "127.0.0.1:0")
	require.Equal(t, syscall.SIGSYS, listener.command.ProcessState.Sys().(syscall.WaitStatus).Signal(), "the filter works")
}
