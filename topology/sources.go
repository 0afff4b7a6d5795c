package topology

import (
	"context"
	"strings"
	"sync"
	"time"

	"mien/internal/setting"
	"mien/stages/detect"
	"mien/topology/delivery"
	"mien/topology/ingest"
	"mien/topology/monitor"
	"mien/topology/spec"
)

// runSources reads the sources until they end or ctx does. A process with no decode just waits. life
// ends when the process fails.
func (p *process) runSources(ctx, life context.Context, detector *detect.Detector) error {
	watch, stop := context.WithCancel(ctx)
	defer stop()
	if p.Duration > 0 {
		defer time.AfterFunc(p.Duration, stop).Stop()
	}
	if detector == nil {
		p.followReloads(watch, nil)
		return nil
	}
	sender, err := delivery.NewSender(life, p.fabric.Bus(), p.cluster != nil, p.Log)
	if err != nil {
		return err
	}
	p.sender.Store(sender)

	reloads := make(chan []spec.Source)
	var follower sync.WaitGroup
	follower.Go(func() { p.followReloads(watch, reloads) })
	sources := ingest.Ingest{
		Options:  p.Options.Options,
		Spec:     p.spec,
		Plan:     p.Plan,
		Local:    p.local,
		Fabric:   p.fabric,
		Next:     routeAfter(detect.Name),
		Sender:   sender,
		Detector: detector,
		Metrics:  p.Metrics,
		Log:      p.Log,
	}
	filesRead := make(chan struct{})
	var added sync.WaitGroup
	if cameras, _ := p.spec.Split(); len(cameras) == 0 {
		added.Go(func() { sources.RunAddedCameras(watch, filesRead, reloads) })
	}
	sources.Run(ctx, watch, reloads)
	close(filesRead)
	added.Wait()
	stop()
	follower.Wait()
	return nil
}

// followReloads passes on the cameras of each new version of the topology, unless to is nil, until ctx ends.
func (p *process) followReloads(ctx context.Context, to chan<- []spec.Source) {
	for {
		var next *spec.Spec
		select {
		case <-ctx.Done():
			return
		case next = <-p.Reload:
		}
		if changed := setting.Differences(withoutCameras(p.spec), withoutCameras(next)); len(changed) > 0 {
			p.Log.Error("the topology was not reloaded: more than its cameras changed, and that takes a restart",
				"keys", strings.Join(changed, ", "))
			continue
		}
		cameras, _ := next.Split()
		if to != nil {
			select {
			case <-ctx.Done():
				return
			case to <- cameras:
			}
		}
		if p.board != nil {
			p.board.Expect(monitor.CamerasOf(next))
		}
		if p.cluster != nil {
			p.cluster.SetFingerprint(fingerprint(next, p.Plan))
		}
		p.Log.Info("reloaded the topology", "cameras", len(cameras))
	}
}

func withoutCameras(s *spec.Spec) *spec.Spec {
	rest := *s
	_, rest.Sources = s.Split()
	return &rest
}
