package camera

import (
	"errors"
	"slices"
	"time"

	"mien/topology/link"
)

// Fault is something that goes wrong with a camera, and passes.
type Fault int

// The faults.
const (
	// Cut ends the connection.
	Cut Fault = iota + 1
	// Stall keeps the connection silent for longer than a source's default timeout, and then ends it.
	Stall
	// Damage spoils the frames of one second.
	Damage
)

// Faults lists them all.
var Faults = []Fault{Cut, Stall, Damage}

func (f Fault) String() string { return [...]string{"none", "cut", "stall", "damage"}[f] }

var errCut = errors.New("the simulated camera hung up")

// Break gives the camera a fault. Connections that begin later are sound.
func (c *Camera) Break(fault Fault) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.fault = fault
	c.since = time.Now()
}

// suffer returns what the camera's fault makes of a frame that is due.
func (s *showing) suffer(f frame) (frame, error) {
	s.mutex.Lock()
	fault, since := s.fault, s.since
	s.mutex.Unlock()
	switch {
	case since.Before(s.opened):
	case fault == Cut:
		return f, errCut
	case fault == Stall:
		link.Sleep(s.ctx, 8*time.Second)
		return f, errCut
	case fault == Damage && time.Since(since) < time.Second:
		f.data = slices.Clone(f.data)
		for i := len(f.data) / 2; i < len(f.data); i += 7 {
			f.data[i] = 0x55
		}
	}
	return f, nil
}
