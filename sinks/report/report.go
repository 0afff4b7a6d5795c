// Package report writes one HTML page about an output folder.
package report

import (
	"cmp"
	_ "embed"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
	"mien/sinks/results"
	"mien/sinks/web"
)

//go:embed report.js
var script string

// Sighting is a face in the frame with this index.
type Sighting struct {
	Frame     int64
	Box       codecs.Box
	Landmarks []float32
}

// Photographer returns a small JPEG of each sighting in a stream, or nil for one that it cannot show.
// The sightings are in order of frame.
type Photographer func(stream string, sightings []Sighting) ([][]byte, error)

// page is what report.js gets.
type page struct {
	Title  string      `json:"title"`
	Labels []string    `json:"labels"`
	Units  [][2]string `json:"units"`
	// ByPerson is set if the folder says whose its tracks are. Otherwise each track stands for a person.
	ByPerson bool `json:"byPerson"`
	// All sums up every stream, shown or not.
	All struct {
		Streams, Frames, Usable, People, Episodes int
		Seconds                                   float64
	} `json:"all"`
	Streams []*stream `json:"streams"`
	Photos  *stream   `json:"photos"`
	// Faults has the first inputs that did not end well, with the cause, and FaultCount counts them all.
	Faults     [][2]string `json:"faults"`
	FaultCount int         `json:"faultCount"`
	Marked     int         `json:"marked"`
	Model      string      `json:"model"`
	Version    string      `json:"version"`
}

// Write writes the page. It shows faces only if it is given a photographer.
func Write(w io.Writer, folder *results.Folder, title string, photograph Photographer) (err error) {
	g := &gathering{Folder: folder, streams: map[string]*stream{}, limit: mostBins, landmarks: photograph != nil}
	p := page{Title: title, Labels: folder.Run.Labels, Version: codecs.Release()}
	for _, unit := range codecs.Units {
		p.Units = append(p.Units, [2]string{unit.Name, unit.Action})
	}
	if g.whose, err = folder.People(); err != nil {
		return err
	}
	p.ByPerson = len(g.whose) > 0
	steps := []func() error{g.frames, func() error { return p.readManifests(g) }}
	if len(p.Labels) > 0 { // Empty JSON Lines files name none.
		steps = append(steps, g.faces, g.windows)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	g.keepLongest(func(*person) bool { return false })
	if p.Marked, err = g.episodes(); err != nil {
		return err
	}
	p.choose(g)
	if photograph != nil {
		if err := p.addPhotos(photograph); err != nil {
			return err
		}
	}
	return web.Write(w, "Mien: "+title, script, p)
}

func (p *page) readManifests(g *gathering) error {
	inputs, latest, err := g.Inputs()
	p.Model = latest.Models["expression"]
	p.Faults = [][2]string{}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		input := inputs[name]
		if input.Status == codecs.Complete || input.Status == codecs.Interrupted && input.Path == "" { // which is how a camera ends
			continue
		}
		p.FaultCount++
		if len(p.Faults) < shownStreams {
			p.Faults = append(p.Faults, [2]string{name, cmp.Or(input.Cause, string(input.Status))})
		}
	}
	return err
}

// choose sums up all streams, and packs the longest with their people.
func (p *page) choose(g *gathering) {
	streams := slices.SortedFunc(maps.Values(g.streams), func(a, b *stream) int {
		return cmp.Or(cmp.Compare(b.Frames, a.Frames), strings.Compare(a.Name, b.Name))
	})
	for i, s := range append(streams, g.photos) {
		p.All.Frames += s.Frames
		p.All.Usable += s.Usable
		p.All.People += s.PeopleCount
		p.All.Episodes += s.Episodes
		p.All.Seconds += s.End - s.Start + s.gap()
		if i >= shownStreams {
			delete(g.streams, s.Name)
		}
	}
	p.All.Streams = len(streams)
	p.Photos = g.photos
	p.Streams = append([]*stream{}, streams[:min(len(streams), shownStreams)]...)
	slices.SortFunc(p.Streams, func(a, b *stream) int { return strings.Compare(a.Name, b.Name) })
	g.fit(allBins)
	for _, s := range p.Streams {
		s.Series = s.series.pack(s.gap(), func(bin []float32) []float32 {
			return append(over(bin[binFrames], bin[binUsable]), over(bin[binRead], bin[binProbabilities:]...)...)
		})
		for _, id := range slices.Sorted(maps.Keys(s.people)) {
			t := s.people[id]
			t.ID = strconv.FormatInt(id, 10)
			t.Static = 2*t.static > t.Frames
			s.People = append(s.People, t)
			t.Series = t.series.pack(s.gap(), personMeans)
		}
	}
}

// personMeans scales action units from 0 to 5, and angles from −125° to 125°.
func personMeans(bin []float32) []float32 {
	means := over(bin[0], bin[1:]...)
	angles := len(means) - 3
	for i := angles - len(codecs.Units); i < len(means); i++ {
		if i < angles {
			means[i] /= 5
		} else {
			means[i] = means[i]/250 + 0.5
		}
	}
	return means
}

func (p *page) addPhotos(photograph Photographer) error {
	for _, s := range p.Streams {
		people := slices.DeleteFunc(slices.Clone(s.People), func(t *person) bool { return t.quality == 0 })
		if len(people) == 0 {
			continue
		}
		slices.SortFunc(people, func(a, b *person) int { return cmp.Compare(a.best.Frame, b.best.Frame) })
		var sightings []Sighting
		for _, t := range people {
			sightings = append(sightings, t.best)
		}
		photos, err := photograph(s.Name, sightings)
		if err != nil {
			return err
		}
		for i, t := range people {
			t.Photo = photos[i]
		}
	}
	return nil
}
