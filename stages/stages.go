// Package stages says what a source and a stage are. Each stage is a package below this one, which
// declares itself and knows nothing of NATS.
package stages

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"mien/codecs"
	"mien/internal/setting"
)

// Source gives the frames of a file or a camera, to one goroutine.
type Source interface {
	// Seek starts an epoch, of a stream whose stored rows end at this position. A file goes back to its
	// first frame. A camera goes on, and numbers its frames after the stored ones.
	Seek(stored codecs.Position)
	// Next returns the next frame, or else how the source ended. It gives up when ctx ends.
	Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome)
	Close()
}

// Stage works on batches of frames.
type Stage interface {
	// Process takes frames, which then belong to the stage, and returns those that are ready for the next
	// stage. Every frame comes out once: a frame that cannot be processed is marked with Fail.
	//
	// A pooled stage returns all the frames that it was given. An ordered stage may hold frames back
	// while more are waiting, until a batch is empty or holds the stream's End.
	Process(frames []*codecs.Frame) (ready []*codecs.Frame)
	Close()
}

// Func is a Stage that changes frames in place, and has nothing to close.
type Func func(frames []*codecs.Frame)

// Process implements Stage.
func (f Func) Process(frames []*codecs.Frame) []*codecs.Frame {
	f(frames)
	return frames
}

// Close implements Stage.
func (Func) Close() {}

// Declaration is all that the runtime knows of a stage.
type Declaration struct {
	// Name is the stage's in --stages, in subjects and metrics, and under stages in a topology.
	Name string
	// Ordered is set for a stage that is opened for each epoch of each stream, and gets its frames once and
	// in order, from one goroutine. Any other is opened once in a process, and is called concurrently.
	Ordered bool
	// NewSettings returns a pointer to the default settings, and Open takes such a pointer.
	NewSettings func() any
	Open        func(settings any, plan Plan) (Stage, error)
}

// Pooled declares a stage that keeps no state between frames, and so runs on any number of workers.
// The fields of S are its keys, as package setting describes.
func Pooled[S any](name string, open func(settings *S, plan Plan) (Stage, error)) Declaration {
	return Declaration{
		Name:        name,
		NewSettings: func() any { return new(setting.Defaults[S]()) },
		Open:        func(settings any, plan Plan) (Stage, error) { return open(settings.(*S), plan) },
	}
}

// Ordered declares a stage that follows each stream over time. Streams are shared out among its
// workers by partition. It is opened often, so opening must be cheap.
func Ordered[S any](name string, open func(settings *S, plan Plan) (Stage, error)) Declaration {
	declaration := Pooled(name, open)
	declaration.Ordered = true
	return declaration
}

// Sizing says how a stage is fed.
type Sizing struct {
	Workers int
	// A batch closes once it has Faces faces, or has waited Wait for more. A frame with no face counts as one.
	Faces int
	Wait  time.Duration
}

// Pool has the key that every pooled stage offers. Its settings embed this.
type Pool struct {
	Workers int `yaml:"workers" min:"1" max:"256" doc:"Batches in work at once in each process. By default one for each core."`
}

// Sizing returns the usual one, which gathers only what is already waiting.
func (p Pool) Sizing() Sizing {
	return Sizing{Workers: cmp.Or(p.Workers, runtime.GOMAXPROCS(0)), Faces: 32}
}

// SizingOf returns the sizing that a stage's settings ask for, or else the usual one.
func SizingOf(settings any) Sizing {
	if sized, ok := settings.(interface{ Sizing() Sizing }); ok {
		return sized.Sizing()
	}
	return Pool{}.Sizing()
}
