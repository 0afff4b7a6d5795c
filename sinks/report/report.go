// Package report writes one HTML page about an output folder.
package report

import (
	"cmp"
	"embed"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"mien/codecs"
	"mien/sinks/results"
	"mien/sinks/study"
	"mien/sinks/web"
)

var (
	//go:embed page/*.js
	scripts embed.FS
	//go:embed page/report.css
	style string
)

// Options says what a page shows, besides its folder's selection.
type Options struct {
	Title string
	// Find returns where the page can play a file. Without it no recording is linked.
	Find func(results.Input) Recording
	// Photograph is nil for a page with no face pixels.
	Photograph Photographer
	// Study, unless it is nil, must have been read with its Courses.
	Study *study.Study
}

// Recording is the file of a stream.
type Recording struct {
	// Path is for the reader, and URLs are for the browser to try in turn.
	Path string   `json:"path"`
	URLs []string `json:"urls"`
	// Size is the bytes of the file that was analysed, or 0 if they are not known.
	Size int64 `json:"size"`
	// Fault says why there is no URL.
	Fault string `json:"fault"`
}

// page is what the scripts get.
type page struct {
	Title  string      `json:"title"`
	Labels []string    `json:"labels"`
	Units  [][2]string `json:"units"`
	// Values names those in a person's series, and Scales has what each was multiplied by.
	Values []string  `json:"values"`
	Scales []float32 `json:"scales"`
	// ByPerson is set if the folder says whose its tracks are. Otherwise each track stands for a person.
	ByPerson bool `json:"byPerson"`
	// TimeZone is left out for the reader's own. From and To bound the selection.
	TimeZone string    `json:"timeZone,omitempty"`
	From     number    `json:"from"`
	To       number    `json:"to"`
	All      totals    `json:"all"`
	Streams  []*stream `json:"streams"`
	Album    *album    `json:"album"`
	Places   []*place  `json:"places"`
	Curves   []curve   `json:"curves"`
	// Faults has the first inputs that did not end well, with the cause, and FaultCount counts them all.
	Faults     [][2]string `json:"faults"`
	FaultCount int         `json:"faultCount"`
	Model      string      `json:"model"`
	Version    string      `json:"version"`
}

// totals sums up every stream, shown or not.
type totals struct {
	Streams  int     `json:"streams"`
	Seconds  float64 `json:"seconds"`
	Frames   int     `json:"frames"`
	Usable   int     `json:"usable"`
	People   int     `json:"people"`
	Episodes int     `json:"episodes"`
}

// Write writes the page.
func Write(w io.Writer, folder *results.Folder, options Options) error {
	p, err := newPage(folder, options)
	if err != nil {
		return err
	}
	var script []byte
	for _, name := range []string{"series", "player", "streams", "album", "site", "study", "report"} {
		text, err := scripts.ReadFile("page/" + name + ".js")
		if err != nil {
			return err
		}
		script = append(script, text...)
	}
	return web.Write(w, "Mien: "+options.Title, string(script), p, style)
}

func newPage(folder *results.Folder, options Options) (*page, error) {
	g, err := gather(folder, options.Photograph != nil)
	if err != nil {
		return nil, err
	}
	p := &page{
		Title: options.Title, Labels: append([]string{}, folder.Run.Labels...), ByPerson: len(g.whose) > 0,
		From: unix(folder.Selection.From), To: unix(folder.Selection.To), Version: codecs.Release(),
	}
	for _, unit := range codecs.Units {
		p.Units = append(p.Units, [2]string{unit.Name, unit.Action})
	}
	p.choose(g)
	if options.Study != nil {
		p.addStudy(options.Study, g.streams)
	}
	if err := p.readManifests(folder, options.Find); err != nil {
		return nil, err
	}
	if p.Places, err = readPlaces(folder); err != nil {
		return nil, err
	}
	if options.Photograph != nil {
		err = p.takePortraits(options.Photograph)
	}
	return p, err
}

func gather(folder *results.Folder, landmarks bool) (g *gathering, err error) {
	g = &gathering{Folder: folder, streams: map[string]*stream{}, limit: allBins, landmarks: landmarks}
	g.album = album{Shares: make([]int, len(folder.Run.Labels)), shown: map[string]*photo{}}
	if g.whose, err = folder.People(); err != nil {
		return nil, err
	}
	steps := []func() error{g.readFrames}
	if len(folder.Run.Labels) > 0 { // Empty JSON Lines files name none.
		steps = append(steps, g.readFaces, g.readWindows, g.readEpisodes)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	g.keepLongest(func(*person) bool { return false })
	return g, nil
}

// choose sums up all streams, and packs the longest with their people.
func (p *page) choose(g *gathering) {
	streams := slices.SortedFunc(maps.Values(g.streams), func(a, b *stream) int {
		return cmp.Or(cmp.Compare(b.Frames, a.Frames), strings.Compare(a.Name, b.Name))
	})
	p.All = totals{Streams: len(streams), Frames: g.album.Count, Usable: g.album.Usable}
	for i, s := range streams {
		p.All.Seconds += s.Seconds
		p.All.Frames += s.Frames
		p.All.Usable += s.Usable
		p.All.People += s.PeopleCount
		p.All.Episodes += s.EpisodeCount
		if i >= shownStreams {
			delete(g.streams, s.Name)
		}
		if s.PeopleCount == 1 && len(s.people) == 1 && !s.Withheld { // The person's own series says it all.
			s.series = series{}
		}
	}
	g.album.sort()
	p.Album = &g.album
	p.Streams = append([]*stream{}, streams[:min(len(streams), shownStreams)]...)
	slices.SortFunc(p.Streams, func(a, b *stream) int { return strings.Compare(a.Name, b.Name) })

	g.fit(allBins)
	p.Values, p.Scales = g.valueColumns()
	for _, s := range p.Streams {
		s.Series = s.series.pack(p.Scales[faceProbabilities-faceBox:])
		for _, id := range slices.Sorted(maps.Keys(s.people)) {
			person := s.people[id]
			person.Static = 2*person.static > person.frames
			person.Series = person.series.pack(p.Scales)
			s.People = append(s.People, person)
		}
	}
}

func (p *page) readManifests(folder *results.Folder, find func(results.Input) Recording) error {
	inputs, latest, err := folder.Inputs()
	if err != nil {
		return err
	}
	zone, err := folder.Timezone()
	if err != nil {
		return err
	}
	if zone != time.Local {
		p.TimeZone = zone.String()
	}
	p.Model = latest.Models["expression"]
	p.Faults = [][2]string{}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		input := inputs[name]
		camera := input.Path == ""
		selected := folder.Selection.HasStream(name) && (camera || !folder.Selection.Timed())
		if !selected || input.Status == codecs.Complete || camera && input.Status == codecs.Interrupted { // as a camera ends
			continue
		}
		p.FaultCount++
		if len(p.Faults) < shownStreams {
			p.Faults = append(p.Faults, [2]string{name, cmp.Or(input.Cause, string(input.Status))})
		}
	}
	for _, s := range p.Streams {
		if find != nil && !s.Camera && !s.Withheld {
			input := inputs[s.Name]
			input.Stream = s.Name
			s.Recording = find(input)
		}
	}
	return nil
}
