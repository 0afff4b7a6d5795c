package decode

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"
)

const (
	// sparePerCore is the most spare decodes that are saved up for each core: under a second's work at 720p.
	sparePerCore = 256
	// Each frame that is analysed earns a spare decode, and each that is dropped undecoded forfeits half of one.
	// So every frame is decoded while half of them are analysed, and none in vain once under a third are.
	earned, forfeited = 1, 0.5
	// A camera's service is forgotten by a factor of e in each memory.
	memory = time.Minute
	// Without spare decodes a camera keeps its rank for a run of frames this long, or up to its next key frame.
	// Each run starts with a key frame and a search, so short runs would be dear.
	shortestRun = time.Second
)

// Turns lets a few frames at a time, of all streams, be in work. Overload so makes packets wait, which is
// cheap, and not half-analysed frames.
type Turns interface {
	Acquire(ctx context.Context, n int64) error
	Release(n int64)
}

// Shedder decides which frames the cameras of a process lose under overload. It is safe for concurrent use.
//
// The next turn goes to the camera that has had the least of its footage analysed lately. A packet that gets
// no turn in time may still have a spare decode, for the sake of the frames that build on it. Otherwise its
// camera is blind up to its next key frame.
type Shedder struct {
	mutex sync.Mutex
	// asking is set while one camera waits for Turns. The others are in line.
	asking      bool
	line        []*waiter
	spare, most float64
}

type waiter struct {
	rank   float64
	called chan struct{}
}

// NewShedder returns one for so many cores.
func NewShedder(cores int) *Shedder {
	most := float64(cores * sparePerCore)
	return &Shedder{spare: most, most: most}
}

// acquire takes a turn, after all cameras of a lower rank, unless ctx ends first.
func (s *Shedder) acquire(ctx context.Context, turns Turns, rank float64) error {
	w := &waiter{rank, make(chan struct{})}
	s.enter(w)
	defer s.leave(w)
	select {
	case <-w.called:
		return turns.Acquire(ctx, 1)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Shedder) enter(w *waiter) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.line = append(s.line, w)
	s.callNext()
}

func (s *Shedder) leave(w *waiter) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.remove(w) { // It was called.
		s.asking = false
		s.callNext()
	}
}

func (s *Shedder) remove(w *waiter) (wasInLine bool) {
	at := slices.Index(s.line, w)
	if at >= 0 {
		s.line = slices.Delete(s.line, at, at+1)
	}
	return at >= 0
}

func (s *Shedder) callNext() {
	if s.asking || len(s.line) == 0 {
		return
	}
	next := slices.MinFunc(s.line, func(a, b *waiter) int { return cmp.Compare(a.rank, b.rank) })
	s.remove(next)
	s.asking = true
	close(next.called)
}

// adjust adds to the spare decodes, or takes from them. It reports whether there were enough.
func (s *Shedder) adjust(by float64) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	enough := s.spare+by >= 0
	s.spare = min(max(s.spare+by, 0), s.most)
	return enough
}

// mild reports whether any overload leaves spare decodes over.
func (s *Shedder) mild() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.spare > s.most/2
}

// service is how much of a camera's footage has had a turn lately.
type service struct {
	// seconds is the amount as of updated.
	seconds float64
	updated time.Time
	// rank is the camera's place in line, lowest first, and ranked when it was set.
	rank   float64
	ranked time.Time
}

func (s *service) add(footage time.Duration) {
	kept := math.Exp(-time.Since(s.updated).Seconds() / memory.Seconds())
	s.seconds = s.seconds*kept + footage.Seconds()
	s.updated = time.Now()
}

// rerank sets the rank. On this scale, ranks that were set at different times compare as the amounts do now.
func (s *service) rerank() {
	s.rank = math.Log(s.seconds) + float64(s.updated.UnixMilli())/float64(memory.Milliseconds())
	s.ranked = time.Now()
}
