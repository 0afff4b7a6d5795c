// Package detect is the stage that finds faces, follows each from frame to frame, tells whose it is, and cuts
// its patch.
// What it does depends on the frames and their timestamps alone, never on load.
//
// It always runs in the process that decodes, so that whole frames never cross a network.
package detect

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"mien/codecs"
	"mien/models/inference"
	"mien/stages"
)

// Name is the stage's.
const Name = "detect"

// Settings are the stage's keys.
type Settings struct {
	Workers int              `yaml:"workers" min:"1" max:"256" doc:"Runs of its networks at once in each process. By default one for each core, and on a GPU 64."`
	Device  inference.Device `yaml:"device" default:"cpu" oneof:"cpu cuda webgpu" doc:"Where the spotter, the detector, the follower and the signature network run."`
}

// Count returns how many workers there are. On a GPU they mostly wait, and so make up its batches.
func (s Settings) Count() int {
	if s.Device == inference.CPU {
		return cmp.Or(s.Workers, runtime.GOMAXPROCS(0))
	}
	return cmp.Or(s.Workers, 64)
}

// Detector is what the streams of a process share. It is safe for concurrent use.
type Detector struct {
	networks Networks
	// workers has a place for each run of the networks that may go on at once.
	workers *semaphore.Weighted
}

// Open loads the networks.
func Open(settings Settings) (*Detector, error) {
	networks, err := load(settings.Device)
	if err != nil {
		return nil, err
	}
	return &Detector{networks, semaphore.NewWeighted(int64(settings.Count()))}, nil
}

// Close frees the networks.
func (d *Detector) Close() { d.networks.Close() }

// Stream returns the ordered stage for one epoch of a stream. Its Process releases each frame's picture.
func (d *Detector) Stream(filter Filter, cuts ...stages.Cut) stages.Stage {
	return d.Watched(nil, filter, cuts...)
}

// Watched is Stream with an onlooker, which may be nil.
func (d *Detector) Watched(onlooker Onlooker, filter Filter, cuts ...stages.Cut) stages.Stage {
	return &stream{
		workers: d.workers,
		scout:   &scout{networks: d.networks, crowd: crowd{filter: filter}},
		tracker: &tracker{
			networks: d.networks, filter: filter, cuts: cuts, helpers: d.workers,
			people:   people{remember: filter.Remember},
			onlooker: onlooker,
			surveyor: surveyor{networks: d.networks, filter: filter},
		},
	}
}

// Photo gives a frame its faces as if it were a stream of its own, and releases its picture.
func (d *Detector) Photo(f *codecs.Frame, cuts ...stages.Cut) {
	stage := d.Stream(Filter{}, cuts...)
	stage.Process([]*codecs.Frame{f})
	stage.Process(nil)
}

// stream runs the stage's two halves side by side: the scout on one batch, and the tracker on the batch before.
type stream struct {
	workers *semaphore.Weighted
	scout   *scout
	tracker *tracker
	// held are the frames that only the scout has seen, and leads what it found in them.
	held  []*codecs.Frame
	leads []lead
	// spent is the time that the halves have worked since Spent was last called.
	spent time.Duration
}

func (s *stream) Process(frames []*codecs.Frame) (ready []*codecs.Frame) {
	var leads []lead
	var scouting time.Duration
	var ahead sync.WaitGroup
	if len(frames) > 0 {
		ahead.Go(func() {
			scouting = s.asWorker(func() { leads = s.scout.process(frames) })
		})
	}
	ready = s.track()
	ahead.Wait()
	s.spent += scouting
	s.held = frames
	s.leads = leads
	if len(frames) > 0 && frames[len(frames)-1].End != nil {
		ready = append(ready, s.track()...)
	}
	return ready
}

// track finishes the frames that are held.
func (s *stream) track() (ready []*codecs.Frame) {
	if len(s.leads) > 0 {
		s.spent += s.asWorker(func() { s.tracker.process(s.leads) })
	}
	ready = s.held
	s.tracker.filter.Zones.locate(ready)
	s.held = nil
	s.leads = nil
	return ready
}

// asWorker waits for a place among the workers, and returns the time that the work then took.
func (s *stream) asWorker(work func()) time.Duration {
	_ = s.workers.Acquire(context.Background(), 1) // Only a context that ends can fail it.
	defer s.workers.Release(1)
	start := time.Now()
	work()
	return time.Since(start)
}

// Spent returns the time worked since the last call. It leaves out the wait for a place.
func (s *stream) Spent() time.Duration {
	spent := s.spent
	s.spent = 0
	return spent
}

func (s *stream) Close() {
	for _, f := range s.held {
		f.DropPicture()
	}
}
