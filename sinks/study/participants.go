package study

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mien/codecs"
	"mien/codecs/sheet"
)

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

// The cells of a row of participants. A sheet with no other column for the name has it under person.
const (
	nameCell = iota
	recordingCell
	otherNameCell
	personCell
	trackCell
	regionCells
)

// readParticipants reads the sheet that gives names to people, tracks, regions, or recordings' main people.
func (all recordings) readParticipants(path string) error {
	find, rows := all.finder(), 0
	const names = "participant|subject|participant id|name"
	columns := []string{
		names + "|person", recordingColumn + "?", names + "?", "person?", "track?", "x?", "y?", "w|width?", "h|height?",
	}
	err := sheet.Read(path, columns, func(row sheet.Row) (err error) {
		var r *recording
		switch rows++; {
		case row.Cells[nameCell] == "":
			return errors.New("participant is empty")
		case row.Cells[recordingCell] != "":
			r, err = find(row.Cells[recordingCell])
		case len(all) == 1:
			r = all.sorted()[0]
		default:
			err = errors.New("recording is empty, and there are several")
		}
		if err != nil {
			return err
		}
		return r.participant(row.Cells[nameCell]).claim(row)
	})
	if err == nil && rows == 0 {
		return fmt.Errorf("%s has no rows", path)
	}
	return err
}

// claim gives the participant what a row of the sheet names.
func (p *participant) claim(row sheet.Row) error {
	r := p.recording
	personText, trackText := row.Cells[personCell], row.Cells[trackCell]
	if row.Cells[otherNameCell] == "" {
		personText = ""
	}
	hasRegion := strings.Join(row.Cells[regionCells:], "") != ""
	switch {
	case hasRegion && personText+trackText != "" || personText != "" && trackText != "":
		return errors.New("give only one of a person, a track and a region in a row")
	case hasRegion:
		return p.claimRegion(row)
	case personText != "":
		i := slices.IndexFunc(r.people, func(known *person) bool { return known.id == parseID(personText) })
		if i < 0 {
			return fmt.Errorf("%s has no person %q; the person column of the tracks table has them", r.name, personText)
		}
		return p.claimTracks(r.people[i].tracks)
	case trackText != "":
		if r.tracks[parseID(trackText)] == nil {
			return fmt.Errorf("%s has no track %q", r.name, trackText)
		}
		return p.claimTracks(map[int64]bool{parseID(trackText): true})
	}
	return p.claimTracks(r.mainTracks())
}

// parseID returns 0, which is no id, for a text that is no number.
func parseID(text string) int64 {
	id, _ := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(text, "#"), ".0"), 10, 64)
	return id
}

func (p *participant) claimRegion(row sheet.Row) (err error) {
	var v [4]float64
	for i := range v {
		if v[i], err = row.Number(regionCells + i); err != nil {
			return err
		}
	}
	if min(v[2], v[3]) <= 1 {
		return errors.New("a region is x, y, w and h in pixels, and this one has no room for a face")
	}
	p.regions = append(p.regions, codecs.Box{X: v[0], Y: v[1], W: v[2], H: v[3]})
	return nil
}

func (p *participant) claimTracks(tracks map[int64]bool) error {
	r := p.recording
	for _, id := range slices.Sorted(maps.Keys(tracks)) {
		for _, other := range r.participants {
			if other != p && other.tracks[id] {
				return fmt.Errorf("track %d of %s is already %s; give each a person, a track or a region of their own",
					id, r.name, other.name)
			}
		}
		p.tracks[id] = true
	}
	return nil
}
