package report

import (
	"cmp"
	"math"
	"time"

	"mien/sinks/results"
)

// place is a camera's whole view, or one of its zones.
type place struct {
	Camera  string   `json:"camera"`
	Zone    string   `json:"zone"`
	Total   figure   `json:"total"`
	Periods []figure `json:"periods"`
}

// figure is a results.Figure, with Unix times.
type figure struct {
	Start       number   `json:"start"`
	End         number   `json:"end"`
	Covered     number   `json:"covered"`
	Visits      number   `json:"visits"`
	Dwell       number   `json:"dwell"`
	MedianDwell number   `json:"medianDwell"`
	Attention   number   `json:"attention"`
	Valence     number   `json:"valence"`
	People      number   `json:"people"`
	Means       []number `json:"means"`
}

func figureOf(f results.Figure) figure {
	return figure{
		Start: unix(f.Start), End: unix(f.End), Covered: number(f.Covered),
		Visits: number(f.Visits), Dwell: number(f.Dwell), MedianDwell: number(f.MedianDwell),
		Attention: number(f.Attention), Valence: number(f.Valence), People: number(f.People), Means: numbers(f.Means),
	}
}

// unix is not known for the zero time.
func unix(t time.Time) number {
	if t.IsZero() {
		return number(math.NaN())
	}
	return number(t.UnixMilli()) / 1000
}

// readPlaces returns the figures of the selected cameras.
func readPlaces(folder *results.Folder) ([]*place, error) {
	places := []*place{}
	totals, err := folder.Figures(0)
	if err != nil || len(totals) == 0 {
		return places, err
	}
	named := map[[2]string]*place{}
	for _, f := range totals {
		p := &place{Camera: f.Stream, Zone: f.Zone, Total: figureOf(f)}
		named[[2]string{f.Stream, f.Zone}] = p
		places = append(places, p)
	}
	periods, err := folder.Figures(periodFor(totals[0].End.Sub(totals[0].Start)))
	for _, f := range periods {
		p := cmp.Or(named[[2]string{f.Stream, f.Zone}], &place{}) // A run may have added a place meanwhile.
		p.Periods = append(p.Periods, figureOf(f))
	}
	return places, err
}

// periodFor returns the shortest of the usual periods that cuts a span into few enough. A day gets hours.
func periodFor(span time.Duration) time.Duration {
	const most, day, week = 72, 24 * time.Hour, 7 * 24 * time.Hour
	for _, period := range []time.Duration{time.Minute, 10 * time.Minute, time.Hour, day} {
		if span <= most*period {
			return period
		}
	}
	return (span/most/week + 1) * week
}
