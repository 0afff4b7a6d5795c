package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"golang.org/x/sys/unix"
)

// forProgram reports whether standard error is read by a program, such as the Python module. The log, the
// progress and the faults are then lines of JSON, and Mien stops when that program has gone.
func forProgram() bool { return os.Getenv("MIEN_MESSAGES") == "json" }

func newLog() *slog.Logger {
	if forProgram() {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}

// tellFault prints a cause of an exit status other than 0. Only a person gets the prefix.
func tellFault(prefix, cause string) {
	if forProgram() {
		newLog().Error(cause, "fault", true)
		return
	}
	fmt.Fprintln(os.Stderr, prefix+cause)
}

// whenUnread waits until the other end of a pipe is closed, and then calls do.
func whenUnread(pipe *os.File, do func()) {
	const forEver = -1
	watched := []unix.PollFd{{Fd: int32(pipe.Fd())}} // With no events, poll reports only a hang-up or an error.
	for {
		if _, err := unix.Poll(watched, forEver); !errors.Is(err, unix.EINTR) {
			do()
			return
		}
	}
}
