package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
	"mien/codecs/sheet"
	"mien/sinks/results"
)

// track is where and when a face was, over its whole life.
type track struct {
	id         int64
	from, to   float64
	rows       float64
	presence   float64
	x, y, side float64 // sums
}

func (t *track) centre() codecs.Point { return codecs.Point{X: t.x / t.rows, Y: t.y / t.rows} }
func (t *track) size() float64        { return t.side / t.rows }

func (all recordings) readTracks(folder *results.Folder) error {
	return folder.Scan("faces", []string{"stream", "track", "pts", "static", "quality", "x", "y", "w", "h"}, func(row results.Row) error {
		r := all[row.Text(0)]
		if r == nil { // A live run has rolled since its frames were read.
			return nil
		}
		t, box := r.tracks[row.Int(1)], row.Box(5)
		if t == nil {
			t = &track{id: row.Int(1), from: row.Float(2)}
			r.tracks[t.id] = t
		}
		t.to, t.rows, t.x, t.y, t.side = row.Float(2), t.rows+1, t.x+box.Centre().X, t.y+box.Centre().Y, t.side+math.Sqrt(box.Area())
		if row.Flag(3) { // A portrait on the wall may be large, and always in view.
			box.W /= 100
		}
		t.presence += box.Area()
		return nil
	})
}

// mainFace returns the track that fills the most pixels over time, and those that carry it on: they
// are never in view with it, are of about its size, and are near its place.
func (r *recording) mainFace() map[int64]bool {
	var chosen []*track
	ids := map[int64]bool{}
	for _, t := range slices.SortedFunc(maps.Values(r.tracks), func(a, b *track) int {
		return cmp.Or(cmp.Compare(b.presence, a.presence), cmp.Compare(a.id, b.id))
	}) {
		const growth, reach = 1.6, 2 // in face sizes
		if len(chosen) == 0 || math.Abs(math.Log(t.size()/chosen[0].size())) < math.Log(growth) && t.centre().Distance(chosen[0].centre()) < reach*chosen[0].size() &&
			!slices.ContainsFunc(chosen, func(other *track) bool { return t.from <= other.to && other.from <= t.to }) {
			chosen, ids[t.id] = append(chosen, t), true
		}
	}
	return ids
}

// participant is a person in one recording.
type participant struct {
	name      string
	recording *recording
	tracks    map[int64]bool
	regions   []codecs.Box
	trials    []trial
	timeline
}

func (p *participant) has(track int64, box codecs.Box) bool {
	c := box.Centre()
	return p.tracks[track] || slices.ContainsFunc(p.regions, func(r codecs.Box) bool {
		return c.X >= r.X && c.X < r.X+r.W && c.Y >= r.Y && c.Y < r.Y+r.H
	})
}

// participant returns the one with a name, who is added on first use.
func (r *recording) participant(name string) *participant {
	for _, p := range r.participants {
		if sheet.Key(p.name) == sheet.Key(name) {
			return p
		}
	}
	r.participants = append(r.participants, &participant{name: name, recording: r, tracks: map[int64]bool{}})
	return r.participants[len(r.participants)-1]
}

const (
	participantColumn = "participant|subject|participant id|person"
	recordingColumn   = "recording|stream|file|video"
)

// readParticipants reads the sheet that gives names to tracks, to regions, or to recordings' main faces.
func (all recordings) readParticipants(path string) error {
	find, rows := all.finder(), 0
	columns := []string{participantColumn + "|name", recordingColumn + "?", "track?", "x?", "y?", "w|width?", "h|height?"}
	err := sheet.Read(path, columns, func(row sheet.Row) (err error) {
		var r *recording
		switch rows++; {
		case row.Cells[0] == "":
			return errors.New("participant is empty")
		case row.Cells[1] != "":
			r, err = find(row.Cells[1])
		case len(all) == 1:
			r = all.sorted()[0]
		default:
			err = errors.New("recording is empty, and there are several")
		}
		if err != nil {
			return err
		}
		return r.participant(row.Cells[0]).claim(row)
	})
	if err == nil && rows == 0 {
		return fmt.Errorf("%s has no rows", path)
	}
	return err
}

func (p *participant) claim(row sheet.Row) (err error) {
	const trackCell, regionCells = 2, 3
	r, tracks, hasRegion := p.recording, map[int64]bool{}, strings.Join(row.Cells[regionCells:], "") != ""
	switch {
	case hasRegion && row.Cells[trackCell] != "":
		return errors.New("give a track or a region in a row, not both")
	case hasRegion:
		var v [4]float64
		for i := range v {
			if v[i], err = row.Number(regionCells + i); err != nil {
				return err
			}
		}
		if p.regions = append(p.regions, codecs.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}); min(v[2], v[3]) <= 1 {
			return errors.New("a region is x, y, w and h in pixels, and this one has no room for a face")
		}
	case row.Cells[trackCell] != "":
		id, _ := strconv.ParseInt(strings.TrimSuffix(row.Cells[trackCell], ".0"), 10, 64)
		if tracks[id] = true; r.tracks[id] == nil {
			return fmt.Errorf("%s has no track %q", r.name, row.Cells[trackCell])
		}
	default:
		tracks = r.mainFace()
	}
	for id := range tracks {
		if i := slices.IndexFunc(r.participants, func(other *participant) bool { return other != p && other.tracks[id] }); i >= 0 {
			return fmt.Errorf("track %d of %s is already %s; give each a track or a region of their own", id, r.name, r.participants[i].name)
		}
		p.tracks[id] = true
	}
	return nil
}
