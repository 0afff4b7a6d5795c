package results

import (
	"errors"
	"time"
)

// Periods cuts time by a zone's clocks. Periods of hours start at multiples of their length since midnight,
// days start at midnight, and weeks on Monday. So a period in which the clocks change is longer or shorter than
// the others. An hour that the clocks repeat gives its own periods twice.
type Periods struct {
	Every time.Duration
	Zone  *time.Location
}

// CheckEvery says why a length does not suit Periods.
func CheckEvery(every time.Duration) error {
	if every < time.Second || day%every != 0 && every%day != 0 {
		return errors.New("must be a second or more, and divide a day or be whole days, as 15m, 1h, 1d and 7d do")
	}
	return nil
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// onClock returns the start of the period that the clocks show at t, as if the zone were UTC, and how far
// they are into that period. The zero time is a Monday.
func (p Periods) onClock(t time.Time) (start time.Time, into time.Duration) {
	wall := t.Add(offsetAt(t))
	start = wall.Truncate(p.Every)
	return start, wall.Sub(start)
}

// startsAt reports whether a period starts at a change of the clocks.
func (p Periods) startsAt(change time.Time) bool {
	justBefore := change.Add(-time.Nanosecond)
	before, _ := p.onClock(justBefore)
	after, _ := p.onClock(change)
	return !before.Equal(after) || p.Every <= offsetAt(justBefore)-offsetAt(change)
}

// Start returns that of the period which holds t.
func (p Periods) Start(t time.Time) time.Time {
	for t = t.In(p.Zone); ; {
		_, into := p.onClock(t)
		change, _ := t.ZoneBounds()
		if start := t.Add(-into); change.IsZero() || start.After(change) {
			return start
		}
		if p.startsAt(change) {
			return change
		}
		t = change.Add(-time.Nanosecond)
	}
}

// End returns that of the period which holds t. It is the start of the next.
func (p Periods) End(t time.Time) time.Time {
	for t = t.In(p.Zone); ; {
		_, into := p.onClock(t)
		_, change := t.ZoneBounds()
		// Where a zone goes by a rule, ZoneBounds can give the last day of a leap year as an end that is not after t.
		if end := t.Add(p.Every - into); !change.After(t) || end.Before(change) {
			return end
		}
		if p.startsAt(change) {
			return change
		}
		t = change
	}
}
