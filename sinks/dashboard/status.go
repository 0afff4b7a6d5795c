package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mien/codecs"
)

// State is how a camera, a worker or the broker is doing.
type State string

// A camera's worker reports the first four. The board works out the others.
const (
	Connecting State = "connecting"
	Up         State = "up"
	Down       State = "down"
	Failed     State = "failed"
	// Unread is a camera that no worker reads.
	Unread State = "unread"
	// Stalled is a camera whose frames arrive, but are not analysed.
	Stalled  State = "stalled"
	Dropping State = "dropping"
	// Unknown is whatever cannot be heard from because the broker is out of reach.
	Unknown State = "unknown"
)

// worstFirst is the order of the cameras on the page.
var worstFirst = []State{Failed, Down, Unread, Stalled, Dropping, Connecting, Unknown, Up}

// recovery is how long the workers may take to be heard from, and to take up their cameras, once the broker is back.
const recovery = 10 * time.Second

// Condition is a state, with when it began and why, where those are known.
type Condition struct {
	State State     `json:"state"`
	Since time.Time `json:"since,omitzero"`
	Cause string    `json:"cause,omitempty"`
}

// Cluster is the broker and the workers, as one of the workers sees them.
type Cluster struct {
	Broker Condition `json:"broker"`
	// Workers start with the one that serves the page.
	Workers []Worker `json:"workers"`
}

// Worker is a process of a cluster. It is Up, or Down if it has fallen silent.
type Worker struct {
	Name   string   `json:"name"`
	Stages []string `json:"stages"`
	Condition
}

// status is what the page gets each second.
type status struct {
	Now     time.Time `json:"now"`
	Storing bool      `json:"storing"`
	Cluster *Cluster  `json:"cluster,omitempty"`
	// Unserved are the stages that no worker runs.
	Unserved []unserved     `json:"unserved,omitempty"`
	Cameras  []cameraStatus `json:"cameras"`
	Chosen   *detail        `json:"chosen,omitempty"`
}

type unserved struct {
	Stage string `json:"stage"`
	// Since is when the last worker that ran it was heard from, if that is known.
	Since time.Time `json:"since,omitzero"`
}

type cameraStatus struct {
	Name string `json:"name"`
	Condition
	Rate    float64 `json:"rate"`
	Dropped int64   `json:"dropped"`
	// Delay, in milliseconds, and View are known while the camera's rows come through this process.
	Delay *int64      `json:"delay,omitempty"`
	View  *zoneStatus `json:"view,omitempty"`
}

// zoneStatus is a codecs.Presence, under the names that rules have for its values.
type zoneStatus struct {
	Zone      string          `json:"zone"`
	Unknown   bool            `json:"unknown,omitempty"`
	People    int             `json:"people"`
	Usable    int             `json:"usable"`
	Attention float32         `json:"attention"`
	Rules     map[string]bool `json:"rules,omitempty"`
	codecs.Mood
}

// detail is what the page gets of one camera only.
type detail struct {
	Name    string       `json:"name"`
	Zones   []zoneStatus `json:"zones"`
	History columns      `json:"history"`
}

// columns have a value for each of the last whole seconds, the oldest first, and -1 where none is known.
type columns struct {
	Analysed []int64 `json:"analysed"`
	Dropped  []int64 `json:"dropped"`
	Delay    []int64 `json:"delay"`
	// Means has a column for each label, in thousandths.
	Means [][]int64 `json:"means"`
}

// status returns the board as it is, with the details of the chosen camera, or else of the first.
func (b *Board) status(chosen string, now time.Time) status {
	s := status{Now: now, Cameras: []cameraStatus{}}
	if b.pipeline.Cluster != nil {
		s.Cluster = new(b.pipeline.Cluster())
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	s.Storing = b.storing
	if s.Cluster != nil && s.Cluster.Broker.State != Up {
		b.outage = now
	}
	cutOff := now.Sub(b.outage) < recovery
	if s.Cluster != nil {
		s.Unserved = s.Cluster.judge(b.pipeline.Stages, cutOff)
	}

	for name, c := range b.cameras {
		if c.zones == nil && c.silent(now) {
			delete(b.cameras, name)
			continue
		}
		s.Cameras = append(s.Cameras, c.status(name, s.condition(c, cutOff), now, b.storing))
	}
	slices.SortFunc(s.Cameras, func(a, b cameraStatus) int {
		return cmp.Or(slices.Index(worstFirst, a.State)-slices.Index(worstFirst, b.State), strings.Compare(a.Name, b.Name))
	})
	if len(s.Cameras) > 0 {
		i := slices.IndexFunc(s.Cameras, func(c cameraStatus) bool { return c.Name == chosen })
		shown := s.Cameras[max(i, 0)]
		s.Chosen = b.cameras[shown.Name].detail(shown, b.pipeline.Labels, now)
	}
	return s
}

// judge sorts the workers, and returns the stages that have none. While the broker is or was just cut off,
// nothing follows from a worker's silence.
func (c *Cluster) judge(stages []string, cutOff bool) (missing []unserved) {
	others := c.Workers[1:]
	slices.SortFunc(others, func(a, b Worker) int {
		return cmp.Or(slices.Index(worstFirst, a.State)-slices.Index(worstFirst, b.State), strings.Compare(a.Name, b.Name))
	})
	if cutOff {
		for i := range others {
			if others[i].State != Up || c.Broker.State != Up {
				others[i].Condition = Condition{State: Unknown}
			}
		}
		return nil
	}
	for _, stage := range stages {
		served := false
		var since time.Time
		for _, w := range c.Workers {
			if !slices.Contains(w.Stages, stage) {
				continue
			}
			served = served || w.State == Up
			if w.Since.After(since) {
				since = w.Since
			}
		}
		if !served {
			missing = append(missing, unserved{stage, since})
		}
	}
	return missing
}

// condition says how a camera is doing, and does not blame it for the faults of the broker or a worker.
func (s *status) condition(c *camera, cutOff bool) Condition {
	brokerDown := s.Cluster != nil && s.Cluster.Broker.State != Up
	switch {
	case brokerDown || cutOff && c.silent(s.Now):
		return Condition{State: Unknown, Cause: "no news of it has come through the broker"}
	case c.silent(s.Now):
		return Condition{State: Unread, Since: c.lastNews(), Cause: "no worker reads it"}
	case c.health.State == Down || c.health.State == Failed:
		return c.health.Condition
	case len(s.Unserved) > 0:
		var stages []string
		for _, missing := range s.Unserved {
			stages = append(stages, missing.Stage)
		}
		return Condition{State: Stalled, Since: s.Unserved[0].Since, Cause: "no worker runs " + strings.Join(stages, ", ")}
	case c.stalled():
		return Condition{State: Stalled, Since: c.progressed, Cause: "its frames arrive, but none is analysed"}
	case c.health.State == Up && c.dropping(s.Now):
		return Condition{State: Dropping, Cause: "lower its fps or resolution, or add workers"}
	}
	return c.health.Condition
}

func (c *camera) status(name string, condition Condition, now time.Time, storing bool) cameraStatus {
	s := cameraStatus{Name: name, Condition: condition, Dropped: c.health.Dropped}
	if s.State != Up && s.State != Dropping {
		return s
	}
	s.Rate = c.rate(now)
	if storing && c.presence != nil {
		s.Delay = new(c.delay.Milliseconds())
		s.View = new(zoneOf(c.presence[0]))
	}
	return s
}

func zoneOf(p codecs.Presence) zoneStatus {
	return zoneStatus{p.Zone, p.Unknown, p.People, p.Usable, p.Attention, p.Rules, p.Mood}
}

func (c *camera) detail(shown cameraStatus, labels []string, now time.Time) *detail {
	d := &detail{Name: shown.Name, History: c.history(len(labels), now)}
	for _, p := range c.presence {
		if shown.View != nil {
			d.Zones = append(d.Zones, zoneOf(p))
		} else if shown.State == Down { // Its rules go on.
			d.Zones = append(d.Zones, zoneStatus{Zone: p.Zone, Unknown: true, Rules: p.Rules})
		}
	}
	return d
}

func (c *camera) history(labels int, now time.Time) columns {
	const shortest, unknown = 30, -1
	h := columns{Means: make([][]int64, labels)}
	add := func(column *[]int64, value int64, known bool) {
		if !known {
			value = unknown
		}
		*column = append(*column, value)
	}
	for ago := min(max(now.Unix()-c.added.Unix(), shortest), history-1); ago > 0; ago-- {
		s, known := c.past(now, ago)
		add(&h.Analysed, s.analysed, known)
		add(&h.Dropped, s.dropped, known)
		add(&h.Delay, s.delay.Milliseconds(), s.delay > 0)
		for i := range h.Means {
			if i < len(s.means) {
				add(&h.Means[i], int64(1000*s.means[i]+0.5), true)
			} else {
				add(&h.Means[i], 0, false)
			}
		}
	}
	return h
}
