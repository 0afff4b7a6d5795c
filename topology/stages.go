package topology

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mien/stages"
	"mien/stages/decode"
	"mien/stages/detect"
	"mien/topology/components"
	"mien/topology/delivery"
	"mien/topology/spec"
	"mien/topology/worker"
)

// Sinks is the name of the last stage.
const Sinks = delivery.Sinks

// Stages names them all, in the order in which a frame meets them.
func Stages() []string {
	names := []string{decode.Name, detect.Name}
	for _, stage := range components.Stages {
		names = append(names, stage.Name)
	}
	return append(names, Sinks)
}

// routeAfter leads from detect, or from a stage of the list, to the next stage.
func routeAfter(name string) worker.Route {
	next := slices.IndexFunc(components.Stages, func(stage stages.Declaration) bool { return stage.Name == name }) + 1
	if next == len(components.Stages) {
		return worker.Route{Stage: Sinks}
	}
	return worker.Route{Stage: components.Stages[next].Name, Ordered: components.Stages[next].Ordered}
}

// CheckStages refuses a set of stages that one process of a topology cannot run.
func CheckStages(s *spec.Spec, chosen []string) error {
	for _, stage := range chosen {
		if !slices.Contains(Stages(), stage) {
			return fmt.Errorf("no stage is named %q; there are %s", stage, strings.Join(Stages(), ", "))
		}
	}
	missing := func(stage string) bool { return !slices.Contains(chosen, stage) }
	switch {
	case len(chosen) == 0:
		return errors.New("no stage is named")
	case missing(decode.Name) != missing(detect.Name):
		return errors.New("decode and detect run together, so that whole frames never cross a network")
	case s.NATS == "" && slices.ContainsFunc(Stages(), missing):
		return errors.New("a worker with only some stages needs nats in its topology, to reach the others")
	}
	return nil
}

// openStages are the stages that a process opens once. detector is nil unless the process runs detect.
type openStages struct {
	detector *detect.Detector
	pooled   map[string]stages.Stage
}

// openStages loads their networks side by side. The result is to be closed after an error too.
func (p *process) openStages() (*openStages, error) {
	opened := &openStages{pooled: map[string]stages.Stage{}}
	var mutex sync.Mutex
	var group errgroup.Group
	if p.runs(detect.Name) {
		group.Go(func() (err error) {
			opened.detector, err = detect.Open(p.spec.Stages.Detect)
			return err
		})
	}
	for _, declared := range p.spec.Stages.Later() {
		if declared.Ordered || !p.runs(declared.Name) {
			continue
		}
		group.Go(func() error {
			stage, err := declared.Open(declared.Settings, p.Plan)
			if err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			opened.pooled[declared.Name] = stage
			return nil
		})
	}
	return opened, group.Wait()
}

func (o *openStages) close() {
	if o.detector != nil {
		o.detector.Close()
	}
	for _, stage := range o.pooled {
		stage.Close()
	}
}

// runStage serves a stage's queue until ctx ends. pooled is the open stage, unless it is an ordered one.
func (p *process) runStage(ctx context.Context, stage spec.Stage, pooled stages.Stage) error {
	job := worker.Job{
		Name:    stage.Name,
		Sizing:  stages.SizingOf(stage.Settings),
		Fabric:  p.fabric,
		Next:    routeAfter(stage.Name),
		Observe: p.Metrics.Stage(stage.Name),
	}
	if stage.Ordered {
		return job.Partitions(ctx, func() (stages.Stage, error) { return stage.Open(stage.Settings, p.Plan) })
	}
	return job.Pool(ctx, pooled)
}
