package report

import (
	"slices"

	"mien/sinks/study"
)

// stimulus is a stretch of a recording in which something was shown.
type stimulus struct {
	Name  string `json:"name"`
	Start number `json:"start"`
	End   number `json:"end"`
}

// curve is a study.Curve. Each estimate is a number of participants, a mean, and the bounds of its interval.
type curve struct {
	Name     string                 `json:"name"`
	Starts   []number               `json:"starts"`
	Bin      number                 `json:"bin"`
	Measures map[string][][4]number `json:"measures"`
}

// addStudy puts the trials on their streams' timelines, once for all who share one, and adds the group's curves.
func (p *page) addStudy(s *study.Study, streams map[string]*stream) {
	for _, trial := range s.Trials() {
		stream := streams[trial.Stream]
		if stream == nil {
			continue
		}
		shift := stream.previous.at - stream.previous.pts // from pts to a camera's clock
		shown := stimulus{trial.Stimulus, number(shift + trial.Onset), number(shift + trial.Offset)}
		if !slices.Contains(stream.Stimuli, shown) {
			stream.Stimuli = append(stream.Stimuli, shown)
		}
	}
	for _, c := range s.Curves() {
		measures := map[string][][4]number{}
		for name, estimates := range c.Measures {
			for _, e := range estimates {
				measures[name] = append(measures[name], [4]number{number(e.N), number(e.Mean), number(e.Low), number(e.High)})
			}
		}
		p.Curves = append(p.Curves, curve{c.Name, numbers(c.Starts), number(c.Bin), measures})
	}
}
