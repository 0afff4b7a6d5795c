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
)

// participant is a person in one recording.
type participant struct {
	name      string
	recording *recording
	regions   []codecs.Box
	extras    extras
	trials    []trial
	timeline
}

func (r *recording) addParticipant(name string) *participant {
	p := &participant{name: name, recording: r}
	r.participants = append(r.participants, p)
	return p
}

// eachOwner calls do for every participant whose face this is, by its track or by its place.
func (r *recording) eachOwner(track int64, box codecs.Box, do func(*participant)) {
	owner := r.owners[track]
	if owner != nil {
		do(owner)
	}
	c := box.Centre()
	holds := func(b codecs.Box) bool { return c.X >= b.X && c.X < b.X+b.W && c.Y >= b.Y && c.Y < b.Y+b.H }
	for _, p := range r.regional {
		if p != owner && slices.ContainsFunc(p.regions, holds) {
			do(p)
		}
	}
}

var (
	personRole = role{name: "person", spellings: "person id|person number|person no|person nr", hints: "person|face"}
	trackRole  = role{name: "track", spellings: "track id|track number|track no|track nr|tracks", hints: "track|tracks|face"}
	clockRole  = role{name: "clock_offset", spellings: "clock offset|sync offset|time offset", timed: true, hints: "offset|sync|clock"}

	regionRoles = []role{
		{name: "x", spellings: "left|x px", hints: "x|region|roi|box"},
		{name: "y", spellings: "top|y px"},
		{name: "w", spellings: "width|w px|width px"},
		{name: "h", spellings: "height|h px|height px"},
	}
	// A sheet with no other column for the name has it under person.
	participantRoles = slices.Concat(participantRole.or("name"), participantRole.or("id")[1:], participantRole.or("person")[1:],
		[]role{recordingRole, personRole, trackRole, clockRole}, regionRoles)
)

// participantReader reads the sheet that gives names to people, tracks, regions, or recordings' main people.
type participantReader struct {
	*Study
	*table
	extrasOf func(sheet.Row) extras
	// known has the participants by their recording and the sheet.Key of their name.
	known map[[2]string]*participant
}

func (s *Study) readParticipants() error {
	tables, err := loadTables(s.Participants, participantRoles, 1, s.Columns)
	if err != nil {
		return noHeader(err, "participant, recording")
	}
	s.noteMapped(tables)
	// A workbook may also have tabs of events.
	lists := slices.DeleteFunc(slices.Clone(tables), func(t *table) bool {
		return !t.has("participant") || len(tables) > 1 && slices.ContainsFunc(t.Header, func(h string) bool { return onsetRole.rank(h) >= 0 })
	})
	switch {
	case len(lists) == 0:
		return tables[0].lacks("participant")
	case len(lists) > 1:
		return fmt.Errorf("%s and %s could both list the participants; keep one", lists[0].Name(), lists[1].Name())
	}
	r := participantReader{Study: s, table: lists[0], known: map[[2]string]*participant{}}
	if err := r.checkColumns(); err != nil {
		return err
	}
	if r.extrasOf, err = s.participantExtras.reader(r.table); err != nil {
		return err
	}
	return r.each(r.readRow)
}

// checkColumns refuses a column that would be passed over wrongly.
func (r participantReader) checkColumns() error {
	if !r.has("x") && !r.has("y") { // A height alone is the participant's own.
		delete(r.places, "w")
		delete(r.places, "h")
	}
	never := func(string) bool { return false }
	err := r.refuseLookalikes(clockRole, never)
	if !r.has("person") && !r.has("track") && !r.has("x") {
		err = cmp.Or(err, r.refuseLookalikes(trackRole, never), r.refuseLookalikes(personRole, never),
			r.refuseLookalikes(regionRoles[0], never))
	}
	if len(r.recordings) > 1 {
		err = cmp.Or(err, r.refuseLookalikes(recordingRole, func(cell string) bool { return r.streams.candidates(cell) != nil }))
	}
	return err
}

func (r participantReader) readRow(row sheet.Row) error {
	name := r.cell(row, "participant")
	if name == "" {
		return errors.New("participant is empty")
	}
	recordings, err := r.recordingsOf(name, r.cell(row, "recording"))
	if err != nil {
		return err
	}
	for _, recording := range recordings {
		key := [2]string{recording.name, sheet.Key(name)}
		if r.known[key] == nil {
			r.known[key] = recording.addParticipant(name)
			r.known[key].extras = extras{}
		}
		p := r.known[key]
		p.carry(r.extrasOf(row))
		if err := cmp.Or(r.claim(p, row), r.readClock(recording, row)); err != nil {
			return err
		}
	}
	return nil
}

// recordingsOf returns the recording that a row names, or else the only one, or else those named after the participant.
func (r participantReader) recordingsOf(participant, named string) ([]*recording, error) {
	if named != "" {
		return r.streams.find(named)
	}
	if len(r.recordings) == 1 {
		return r.recordings, nil
	}
	found := slices.DeleteFunc(slices.Clone(r.recordings), func(c *recording) bool { return !mentions(stem(c.name), participant) })
	// Only in BIDS is it sure that several recordings with one name in them are of one person.
	if len(found) == 0 || r.has("recording") || len(found) > 1 && entities(participant)["sub"] == "" {
		return nil, errors.New("recording is empty, and there are several")
	}
	return found, nil
}

func (r participantReader) readClock(recording *recording, row sheet.Row) error {
	if isMissing(r.cell(row, clockRole.name)) {
		return nil
	}
	seconds, err := r.seconds(row, clockRole.name, 1)
	if err == nil && !math.IsNaN(recording.clockOffset) && seconds != recording.clockOffset {
		return fmt.Errorf("%s has another clock offset in an earlier row", recording.name)
	}
	recording.clockOffset = seconds
	return err
}

// carry keeps the extras of one of the participant's rows. Where the rows differ, it keeps each value.
func (p *participant) carry(cells extras) {
	const between = "; "
	for key, cell := range cells {
		if earlier := p.extras[key]; earlier == "" {
			p.extras[key] = cell
		} else if !strings.Contains(between+earlier+between, between+cell+between) {
			p.extras[key] += between + cell
		}
	}
}

// claim gives a participant what a row of the sheet names.
func (r participantReader) claim(p *participant, row sheet.Row) error {
	recording := p.recording
	personText, trackText := r.cell(row, "person"), r.cell(row, "track")
	hasRegion := slices.ContainsFunc(regionRoles, func(side role) bool { return r.cell(row, side.name) != "" })
	switch {
	case hasRegion && personText+trackText != "" || personText != "" && trackText != "":
		return errors.New("give only one of a person, a track and a region in a row")
	case hasRegion:
		return r.claimRegion(p, row)
	case personText != "":
		i, found := slices.BinarySearchFunc(recording.people, parseID(personText), func(known *person, id int64) int {
			return cmp.Compare(known.id, id)
		})
		if !found {
			return fmt.Errorf("%s has no person %q; the person column of the tracks table has them", recording.name, personText)
		}
		return p.claimTracks(recording.people[i].tracks)
	case trackText != "":
		if recording.tracks[parseID(trackText)] == nil {
			return fmt.Errorf("%s has no track %q", recording.name, trackText)
		}
		return p.claimTracks(map[int64]bool{parseID(trackText): true})
	}
	return p.claimTracks(recording.mainTracks())
}

// parseID returns 0, which is no id, for a text that is no number.
func parseID(text string) int64 {
	id, _ := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(text, "#"), ".0"), 10, 64)
	return id
}

func (r participantReader) claimRegion(p *participant, row sheet.Row) (err error) {
	var v [4]float64
	for i, side := range regionRoles {
		if !r.has(side.name) {
			return fmt.Errorf("a region is x, y, w and h in pixels, and there is no column %s", side.name)
		}
		if v[i], err = row.Number(r.places[side.name]); err != nil {
			return err
		}
	}
	if min(v[2], v[3]) <= 1 {
		return errors.New("a region is x, y, w and h in pixels, and this one has no room for a face")
	}
	if p.regions == nil {
		p.recording.regional = append(p.recording.regional, p)
	}
	p.regions = append(p.regions, codecs.Box{X: v[0], Y: v[1], W: v[2], H: v[3]})
	return nil
}

func (p *participant) claimTracks(tracks map[int64]bool) error {
	r := p.recording
	for _, id := range slices.Sorted(maps.Keys(tracks)) {
		if other := cmp.Or(r.owners[id], p); other != p {
			return fmt.Errorf("track %d of %s is already %s; give each a person, a track or a region of their own",
				id, r.name, other.name)
		}
		r.owners[id] = p
	}
	return nil
}
