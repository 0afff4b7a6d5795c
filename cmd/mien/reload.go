package main

import (
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"mien/topology/spec"
)

// reloads reads the topology file again at each SIGHUP, until stop is called.
func (r *run) reloads(log *slog.Logger) (versions <-chan *spec.Spec, stop func()) {
	signals := make(chan os.Signal, 1)
	out := make(chan *spec.Spec, 1)
	signal.Notify(signals, syscall.SIGHUP)
	var reader sync.WaitGroup
	reader.Go(func() {
		for range signals {
			s, err := r.topology(nil, nil)
			if err != nil {
				log.Error("the topology was not reloaded, and the running one stays; fix these and send SIGHUP again", "mistakes", err)
				continue
			}
			select {
			case <-out: // An older version that was not taken up yet.
			default:
			}
			out <- s
		}
	})
	return out, func() {
		signal.Stop(signals)
		close(signals)
		reader.Wait()
	}
}
