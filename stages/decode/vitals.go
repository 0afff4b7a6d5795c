package decode

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A camera's packets are judged in trials of this length.
	trialLength = 5 * time.Second
	// keyPatience is how long a camera whose frames were shed may take to send a key frame.
	keyPatience = time.Minute
	// deepestReorder is the most frames that H.264 and H.265 hold back.
	deepestReorder = 16
	mostThreads    = 16
)

var (
	errGarbage = errors.New("what it sends does not decode")
	errNoKey   = errors.New("it sends data, but no key frame")
)

// trial counts the packets that went to a decoder, and the undamaged frames that came out.
type trial struct {
	since          time.Time
	packets, sound int
}

// add notes a packet, and reports whether the trial is over.
func (t *trial) add(arrival time.Time) (over bool) {
	if t.packets == 0 {
		t.since = arrival
	}
	t.packets++
	return t.packets > 2*deepestReorder && arrival.Sub(t.since) > trialLength
}

// garbage reports whether hardly any packet gave a picture. Even noise gives one now and then.
func (t *trial) garbage() bool { return t.sound*10 < t.packets }

// moreThreads is why a connection is made again: its decoder needs so many.
type moreThreads int

func (m moreThreads) Error() string { return fmt.Sprintf("its decoder needs %d threads", int(m)) }

// strain measures the share of a core that decoding every packet of a camera takes. It goes by CPU time, which a
// busy machine does not stretch.
type strain struct {
	// first is the packet before the current round, in which so many were decoded in so much time.
	first   item
	decoded int
	spent   time.Duration
	// before is the share in the last round.
	before float64
}

// add notes a packet's decoding, and returns the threads that the camera needs. A camera's first packets may
// come in a burst, so it takes two rounds to need more than one.
func (s *strain) add(packet item, spent time.Duration) (threads int) {
	const round, tooMuch, comfortable = 25, 0.7, 0.5
	if s.first.number == 0 {
		s.first = packet
		return 1
	}
	s.decoded++
	s.spent += spent
	span := packet.arrival.Sub(s.first.arrival)
	if s.decoded < round || span < time.Second {
		return 1
	}
	perSecond := float64(packet.number-s.first.number) / span.Seconds()
	share := s.spent.Seconds() / float64(s.decoded) * perSecond
	lasting := min(share, s.before)
	*s = strain{first: packet, before: share}
	if lasting < tooMuch {
		return 1
	}
	return min(int(math.Ceil(lasting/comfortable)), mostThreads)
}

// cpuTime returns the processor time that work takes on its own thread.
func cpuTime(work func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var start, end unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &start) // Every thread has this clock.
	work()
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &end)
	return time.Duration(end.Nano() - start.Nano())
}
