// Package ingest reads a pipeline's files and cameras, and takes their frames through decode and detect.
package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"mien/codecs"
	"mien/stages"
	"mien/stages/decode"
	"mien/stages/detect"
	"mien/topology/delivery"
	"mien/topology/link"
	"mien/topology/monitor"
	"mien/topology/spec"
	"mien/topology/worker"
)

// detectFrames is the most that detect takes at once. They then travel on as one message.
const detectFrames = 8

// Options say how the sources are read.
type Options struct {
	// Duration, if set, stops cameras after so long, and files so far into them.
	Duration time.Duration
	// Again has files analysed afresh, in place of the rows that are stored of them.
	Again bool
	// Ended is told how each file ended, and of a camera that failed for good. Progress is told how
	// much of the files is read. Both are called concurrently.
	Ended    func(name string, outcome codecs.Outcome)
	Progress func(done, total int)
	// Simulated stands in for the cameras with these names.
	Simulated map[string]decode.Connect
}

// Ingest is what the streams of a process share in decode and detect.
type Ingest struct {
	Options
	Spec *spec.Spec
	Plan stages.Plan
	// Local joins decode to detect. Fabric leads on to Next, and is Local too unless there is a cluster.
	Local, Fabric link.Fabric
	Next          worker.Route
	Sender        *delivery.Sender
	Detector      *detect.Detector
	Metrics       *monitor.Metrics
	Log           *slog.Logger

	budget budget
}

// Run reads the files until they have ended, and the cameras until watch ends. ctx stops both, once the
// frames on their way are stored. Each list that comes from reloads replaces the cameras.
func (in *Ingest) Run(ctx, watch context.Context, reloads <-chan []spec.Source) {
	cameras, files := in.Spec.Split()
	workers := in.Spec.Stages.Detect.Count()
	if len(cameras) == 0 {
		workers = min(workers, len(files)+1)
	}
	in.budget = newBudget(workers)

	var reader sync.WaitGroup
	reader.Go(func() { in.runFiles(ctx, files) })
	if len(cameras) > 0 {
		in.runCameras(watch, cameras, reloads)
	}
	reader.Wait()
}

// carry returns the function that takes an epoch of a source from decode to detect, and on from there.
// onlooker may be nil.
func (in *Ingest) carry(source spec.Source, onlooker detect.Onlooker) func(delivery.Epoch) {
	return func(epoch delivery.Epoch) {
		queue := link.Queue{Stage: detect.Name, Partition: fmt.Sprintf("%s.%d", epoch.Stream, epoch.Epoch)}
		job := worker.Job{
			Name:    detect.Name,
			Sizing:  stages.Sizing{Faces: detectFrames},
			Fabric:  in.Fabric,
			Next:    in.Next,
			Observe: in.Metrics.Stage(detect.Name),
		}
		stage := in.Detector.Watched(onlooker, source.Filter(), in.Plan.Cuts...)
		var detector sync.WaitGroup
		detector.Go(func() { job.Stream(epoch.Work, in.Local, queue, stage, epoch.GiveUp) })
		for f := range epoch.Frames {
			f.FOV = source.FOV
			if err := in.Local.Send(epoch.Work, queue, []*codecs.Frame{f}); err != nil {
				panic(err) // The embedded server outlives every source.
			}
		}
		detector.Wait()
	}
}

// claimOn returns the claim to read a source.
func claimOn(source spec.Source) link.Claim {
	return link.Claim{Stage: decode.Name, Key: string(codecs.TokenOf(source.Name))}
}
