package report

import (
	"maps"
	"slices"
	"strings"
)

// album has the streams of one frame.
type album struct {
	// Count, Faces and Shares are of all photos, shown or not. Usable counts those with a usable face.
	Count  int      `json:"count"`
	Faces  int      `json:"faces"`
	Usable int      `json:"usable"`
	Shares []int    `json:"shares"`
	Photos []*photo `json:"photos"`

	shown map[string]*photo
	// counted is the last photo with a usable face.
	counted string
}

type photo struct {
	Name     string       `json:"name"`
	Withheld bool         `json:"withheld,omitempty"`
	Faces    []*photoFace `json:"faces"`
}

type photoFace struct {
	Track   int64  `json:"track"`
	Quality number `json:"quality"`
	// Probabilities is empty if the face is not usable.
	Probabilities []number `json:"probabilities"`
	portrait
}

func (a *album) add(name string, withheld bool) {
	a.Count++
	if len(a.shown) < shownPhotos {
		name = strings.Clone(name)
		a.shown[name] = &photo{Name: name, Withheld: withheld, Faces: []*photoFace{}}
	}
}

// remove takes out what has turned out to be a video, and reports whether its first frame was taken for a photo.
func (a *album) remove(name string) bool {
	if a.shown[name] == nil && a.Count == len(a.shown) {
		return false
	}
	a.Count--
	delete(a.shown, name)
	return true
}

func (a *album) addFace(f *face) {
	name := f.Text(faceStream)
	a.Faces++
	if f.usable {
		a.Shares[f.probabilities.Top()]++
	}
	if f.usable && name != a.counted {
		a.Usable++
		a.counted = strings.Clone(name)
	}
	p := a.shown[name]
	if p == nil {
		return
	}
	shown := &photoFace{Track: f.Int(faceTrack), Quality: number(f.Float(faceQuality)), Probabilities: []number{}}
	if f.usable {
		shown.Probabilities = numbers(f.probabilities)
	}
	shown.sighting = new(f.sighting())
	p.Faces = append(p.Faces, shown)
}

// sort lists the photos that are shown.
func (a *album) sort() {
	a.Photos = slices.AppendSeq([]*photo{}, maps.Values(a.shown))
	slices.SortFunc(a.Photos, func(p, q *photo) int { return strings.Compare(p.Name, q.Name) })
}
