package temporal

import (
	"cmp"
	"math"
	"slices"

	"mien/codecs"
)

// apex finds when an episode was strongest. Probabilities level off near 1, so it goes by their log-odds.
type apex struct{ moments []moment }

type moment struct{ pts, logOdds float64 }

func stronger(a, b moment) int { return cmp.Compare(a.logOdds, b.logOdds) }

func (a *apex) read(probabilities codecs.Floats, label int, pts float64) {
	rest := 1e-12
	for i, p := range probabilities {
		if i != label {
			rest += float64(p)
		}
	}
	a.moments = append(a.moments, moment{pts, math.Log(float64(probabilities[label]) / rest)})

	const most = 1024 // An episode may last for hours.
	if len(a.moments) == most {
		for i := range most / 2 {
			a.moments[i] = slices.MaxFunc(a.moments[2*i:][:2], stronger)
		}
		a.moments = a.moments[:most/2]
	}
}

// pts returns the weighted mean time of the moments around the strongest one that are nearly as strong.
// That is steadier than the strongest moment itself.
func (a *apex) pts() float64 {
	const nearly = 2.5 // in log-odds
	strongest := slices.MaxFunc(a.moments, stronger)
	floor := strongest.logOdds - nearly
	first := max(slices.Index(a.moments, strongest), 0)
	for first > 0 && a.moments[first-1].logOdds > floor {
		first--
	}
	var mass, offset float64
	for _, m := range a.moments[first:] {
		if m.logOdds <= floor {
			break
		}
		mass += m.logOdds - floor
		offset += (m.logOdds - floor) * (m.pts - strongest.pts)
	}
	return strongest.pts + offset/mass
}
