package results

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// maxFigures bounds the rows that Figures gives.
const maxFigures = 1_000_000

// ErrTooManyFigures means that the periods are too short for the selection.
var ErrTooManyFigures = fmt.Errorf("there would be more than the limit of %d rows; choose longer periods, or narrow "+
	"--from, --to or --stream", maxFigures)

// Figure sums up one period of a camera's whole view, or of one of its zones. A number that is not known is NaN.
type Figure struct {
	// Start and End are in the folder's time zone.
	Start, End time.Time
	Stream     string
	// Zone is empty for the whole view.
	Zone string
	// Covered is the seconds that windows cover. It falls short where the camera was down or aggregates were withheld.
	Covered float64
	// Visits counts those that began in the period. Dwell and MedianDwell are their mean and median seconds,
	// Attention is the share of their time spent facing the camera, and Valence is their mean by usable time.
	Visits, Dwell, MedianDwell, Attention, Valence float64
	// People is the most in one window.
	People float64
	// Usable is the face-seconds that Means are of. Means follow the folder's labels.
	Usable float64
	Means  []float64
}

// place is a camera's zone.
type place struct{ stream, zone string }

// tally has the sums behind a Figure.
type tally struct {
	covered, usable float64
	// people is NaN until a window tells it.
	people float64
	// weight is that of sums, which has the probabilities.
	weight float64
	sums   []float64
	// countsVisits is set if a run that stores visits saw some of the period.
	countsVisits bool
	dwells       []float64
	attention    float64
	// valence is a sum over valenceSeconds.
	valence, valenceSeconds float64
}

// gatherer shares a folder's windows and visits out among periods.
type gatherer struct {
	*Folder
	// periods has an Every of 0 for one period that holds all.
	periods Periods
	// tallies are by the microseconds of the period's start.
	tallies map[place]map[int64]*tally
	count   int
	// first and last bound the time that has been seen.
	first, last time.Time
}

// Figures returns the selected cameras' figures, in order of period, stream and zone. Each place has a row in
// every period, from the selection's start to its end, or else from the first row to the last. An every of 0 gives
// one period for the whole selection, and any other must pass CheckEvery. Files give no rows.
func (f *Folder) Figures(every time.Duration) ([]Figure, error) {
	zone, err := f.Timezone()
	if err != nil {
		return nil, err
	}
	g := &gatherer{Folder: f, periods: Periods{every, zone}, tallies: map[place]map[int64]*tally{}}
	if err := errors.Join(g.readWindows(), g.readVisits()); err != nil {
		return nil, err
	}
	places := slices.SortedFunc(maps.Keys(g.tallies), func(a, b place) int {
		return cmp.Or(strings.Compare(a.stream, b.stream), strings.Compare(a.zone, b.zone))
	})
	from, to := cmp.Or(f.Selection.From, g.first), cmp.Or(f.Selection.To, g.last)
	if every > 0 && int64(to.Sub(from)/every)*int64(len(places)) > maxFigures {
		return nil, ErrTooManyFigures
	}
	var figures []Figure
	for t := from; len(places) > 0 && t.Before(to); {
		key, end := g.periodOf(t)
		start := time.UnixMicro(key)
		if every == 0 {
			start, end = from, to
		}
		for _, p := range places {
			figure := cmp.Or(g.tallies[p][key], g.newTally()).figure()
			figure.Start = later(start, f.Selection.From).In(zone)
			figure.End = earlier(end, cmp.Or(f.Selection.To, end)).In(zone)
			figure.Stream, figure.Zone = p.stream, p.zone
			figures = append(figures, figure)
		}
		t = end
	}
	return figures, nil
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// periodOf returns the key and the end of the period that holds t.
func (g *gatherer) periodOf(t time.Time) (key int64, end time.Time) {
	if g.periods.Every == 0 {
		return 0, time.UnixMicro(math.MaxInt64)
	}
	return g.periods.Start(t).UnixMicro(), g.periods.End(t)
}

func (g *gatherer) newTally() *tally {
	return &tally{people: math.NaN(), sums: make([]float64, len(g.Run.Labels))}
}

// tallyAt returns the tally of a place in the period that holds t, and that period's end.
func (g *gatherer) tallyAt(p place, t time.Time) (*tally, time.Time, error) {
	g.first = earlier(cmp.Or(g.first, t), t)
	g.last = later(g.last, t.Add(time.Microsecond))
	if g.tallies[p] == nil {
		g.tallies[place{strings.Clone(p.stream), strings.Clone(p.zone)}] = map[int64]*tally{}
	}
	key, end := g.periodOf(t)
	tallies := g.tallies[p]
	if tallies[key] == nil {
		tallies[key] = g.newTally()
		g.count++
	}
	if g.count > maxFigures {
		return nil, end, ErrTooManyFigures
	}
	return tallies[key], end, nil
}

// readWindows shares each window out among the periods that it overlaps.
func (g *gatherer) readWindows() error {
	const stream, zone, clock, start, end, run, people, usable, tracks, means = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	aggregated, err := g.aggregatedRuns()
	if err != nil {
		return err
	}
	columns := []string{"stream", "zone", "time", "start", "end", "run", "people", "usable", "tracks"}
	return g.scanOverlapping("windows", append(columns, g.Probabilities()...), func(row Row) error {
		if !row.Known(clock) {
			return nil
		}
		opened := time.UnixMicro(row.Int(clock))
		closed := windowEnd(opened, row.Float(end)-row.Float(start))
		length := closed.Sub(opened)
		faceSeconds := row.Float(usable)
		if !row.Known(usable) { // Format 1 does not tell, so each track is taken to fill the window.
			faceSeconds = length.Seconds() * float64(row.Int(tracks))
		}
		until := earlier(closed, cmp.Or(g.Selection.To, closed))
		for from := later(opened, g.Selection.From); from.Before(until); {
			t, to, err := g.tallyAt(place{row.Text(stream), row.Text(zone)}, from)
			if err != nil {
				return err
			}
			to = earlier(to, until)
			seconds := to.Sub(from).Seconds()
			weight := faceSeconds * seconds / length.Seconds()
			t.covered += seconds
			t.usable += weight
			if row.Known(people) {
				t.people = float64(max(row.Int(people), int64(known(t.people))))
				t.countsVisits = t.countsVisits || !aggregated[row.Text(run)]
			}
			if len(t.sums) > 0 && row.Known(means) {
				t.weight += weight
				for i := range t.sums {
					t.sums[i] += weight * row.Float(means+i)
				}
			}
			g.last = later(g.last, to)
			from = to
		}
		return nil
	})
}

// windowEnd returns when a window of so many seconds of pts ends on the clock. The two agree only roughly, so
// an end near a full second is taken to be on it. No sliver of the window then falls into the next period.
func windowEnd(opened time.Time, seconds float64) time.Time {
	const drift = 200 * time.Millisecond
	closed := opened.Add(time.Duration(seconds * float64(time.Second)))
	if rounded := closed.Round(time.Second); rounded.Sub(closed).Abs() < drift && rounded.After(opened) {
		return rounded
	}
	return closed
}

// known returns 0 for NaN.
func known(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return v
}

// aggregatedRuns returns the ids of the runs that let out only aggregates.
func (f *Folder) aggregatedRuns() (map[string]bool, error) {
	manifests, err := f.manifests()
	runs := map[string]bool{}
	for _, manifest := range manifests {
		runs[manifest.Run] = cmp.Or(manifest.Settings["aggregates_only"], "0") != "0"
	}
	return runs, err
}

// readVisits gives each visit to the period in which it began.
func (g *gatherer) readVisits() error {
	const stream, zone, clock, start, end, attention, usable, valence = 0, 1, 2, 3, 4, 5, 6, 7
	columns := []string{"stream", "zone", "time", "start", "end", "attention", "usable", "valence"}
	return g.Scan("visits", columns, func(row Row) error {
		if !row.Known(clock) {
			return nil
		}
		t, _, err := g.tallyAt(place{row.Text(stream), row.Text(zone)}, time.UnixMicro(row.Int(clock)))
		if err != nil {
			return err
		}
		t.countsVisits = true
		t.dwells = append(t.dwells, row.Float(end)-row.Float(start))
		t.attention += row.Float(attention)
		if row.Known(valence) {
			t.valence += row.Float(usable) * row.Float(valence)
			t.valenceSeconds += row.Float(usable)
		}
		return nil
	})
}

// figure returns the tally's numbers. A mean of nothing is 0/0, and so NaN.
func (t *tally) figure() Figure {
	dwell := 0.0
	for _, seconds := range t.dwells {
		dwell += seconds
	}
	f := Figure{
		Covered:     t.covered,
		Visits:      math.NaN(),
		Dwell:       dwell / float64(len(t.dwells)),
		MedianDwell: math.NaN(),
		Attention:   t.attention / dwell,
		Valence:     t.valence / t.valenceSeconds,
		People:      t.people,
		Usable:      t.usable,
	}
	if t.countsVisits {
		f.Visits = float64(len(t.dwells))
	}
	if n := len(t.dwells); n > 0 {
		slices.Sort(t.dwells)
		f.MedianDwell = (t.dwells[(n-1)/2] + t.dwells[n/2]) / 2
	}
	for _, sum := range t.sums {
		f.Means = append(f.Means, sum/t.weight)
	}
	return f
}
