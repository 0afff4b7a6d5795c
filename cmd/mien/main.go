// Mien finds faces in video and writes what they show to Arrow tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"mien/codecs"
	"mien/topology/spec"
)

// Exit statuses other than 0. A crash ends with a signal.
const (
	exitFailed = 1 // an input failed or was damaged, or the work could not be finished
	exitUsage  = 2 // a wrong call or configuration
)

// failure is an error met while working. Every other error is a wrong call.
type failure struct{ error }

// errReported is a failure whose causes are already printed.
var errReported = failure{errors.New("reported")}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "mien",
		Short:         "Mien finds faces in video and writes their expressions to Arrow tables",
		Example:       "  mien run interview.mp4 -o results\n  mien report results\n  source <(mien completion bash)",
		Version:       codecs.Release(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), validateCommand(), graphCommand(), snapshotCommand(),
		summarizeCommand(), reportCommand(), annotateCommand(), exportCommand(), serveCommand(),
		modelsCommand(), importCommand(), trainCommand(), evalCommand(), compareCommand(), benchCommand())
	return root
}

// abortOnCrash has a crash print its stacks and end with SIGABRT, since Go's own status for one is
// exitUsage. It forbids core dumps, which would hold faces and passwords. A size limit of 0 would not
// do that where the kernel pipes dumps to a collector.
func abortOnCrash() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return failed(fmt.Errorf("cannot forbid core dumps: %w", err))
	}
	debug.SetTraceback("crash")
	return nil
}

func execute() error {
	if err := abortOnCrash(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // The first signal drains; a second one kills.
	if forProgram() {
		go whenUnread(os.Stderr, stop)
	}

	signal.Ignore(syscall.SIGPIPE) // A closed pipe is then an error, and the other sinks are finished.
	return rootCommand().ExecuteContext(ctx)
}

func main() {
	err := execute()
	if err == nil {
		return
	}
	message := spec.HideArguments(err.Error(), os.Args[1:])
	if errors.As(err, &spec.Mistake{}) { // Each line starts with its file, as editors expect.
		tellFault("", message)
	} else if !errors.Is(err, errReported) {
		tellFault("mien: ", message)
	}
	if errors.As(err, &failure{}) {
		os.Exit(exitFailed)
	}
	os.Exit(exitUsage)
}
