package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"mien/codecs/sheet"
)

var onsetRole = role{name: "onset", spellings: "start|onset time|start time|stimulus onset|begin", timed: true}

var eventRoles = slices.Concat(
	[]role{
		{
			name:      "stimulus",
			spellings: "stimulus name|stimulus id|stim|event|event name|trial type|trial|condition|name|stim file|label",
			ranked:    true,
		},
		onsetRole,
		{name: "offset", spellings: "end|stop|offset time|end time|stop time|stimulus offset", timed: true},
		{name: "duration", spellings: "length|dur|stimulus duration", timed: true},
		recordingRole,
	},
	participantRole.or("person|person id|id"),
)

// trial is a stretch of a participant's recording, in seconds of pts.
type trial struct {
	stimulus      string
	onset, offset float64
	extras        extras
}

// eventReader gives participants their trials.
type eventReader struct {
	*Study
	participants names[*participant]
	// sheetOf has the sheet that is named after each participant.
	sheetOf map[*participant]string
}

// readEvents gives each participant their trials, in the sheets' order.
func (s *Study) readEvents() error {
	tables, err := s.loadEvents()
	if err != nil {
		return err
	}
	byName := newNames("participant", s.everyone, func(p *participant) string { return p.name })
	r := eventReader{s, byName, map[*participant]string{}}
	for _, t := range tables {
		if err := r.read(t, len(tables) > 1); err != nil {
			return err
		}
	}
	unset := slices.DeleteFunc(slices.Clone(s.recordings), func(r *recording) bool { return !math.IsNaN(r.clockOffset) })
	if len(unset) > 0 && len(unset) < len(s.recordings) {
		s.note("%d of %d recordings have no clock offset of their own and get %v s, such as %s",
			len(unset), len(s.recordings), s.ClockOffset, unset[0].name)
	}
	idle := slices.DeleteFunc(slices.Clone(s.everyone), func(p *participant) bool { return len(p.trials) > 0 })
	if len(idle) > 0 {
		s.note("%d of %d participants have no events, and so no rows, such as %s", len(idle), len(s.everyone), idle[0].name)
	}
	return nil
}

// given is a trial that a sheet gives a participant.
type given struct {
	trial
	to *participant
}

// read takes a sheet, which may be one of several.
func (r eventReader) read(t *table, several bool) error {
	if err := r.checkColumns(t); err != nil {
		return err
	}
	owners, err := r.ownersOf(t, several)
	if err != nil {
		return err
	}
	if err := r.checkScope(t, owners); err != nil {
		return err
	}
	extrasOf, err := r.eventExtras.reader(t)
	if err != nil {
		return err
	}
	var trials []given
	scoped, skipped := map[bool]bool{}, 0
	psychoPy := isPsychoPy(t.Header)
	err = t.each(func(row sheet.Row) error {
		noStimulus, noOnset := t.cell(row, "stimulus") == "", isMissing(t.cell(row, "onset"))
		if noStimulus && noOnset || psychoPy && (noStimulus || noOnset) {
			skipped++
			return nil
		}
		first, last, err := r.readTimes(t, row)
		if err != nil {
			return err
		}
		scoped[t.namesOwner(row)] = true
		if len(scoped) > 1 {
			return errors.New("some rows name a recording or a participant and some do not; fill in every row, or none")
		}
		chosen, err := r.whose(t, row, owners)
		extras := extrasOf(row)
		for _, p := range chosen {
			shift := p.recording.clockOffset
			if math.IsNaN(shift) {
				shift = r.ClockOffset
			}
			trials = append(trials, given{trial{t.cell(row, "stimulus"), first - shift, last - shift, extras}, p})
		}
		return err
	})
	if err != nil {
		return err
	}
	if skipped > 0 {
		r.note("%s: %d of %d rows have no stimulus or no onset, and are left out", t.Name(), skipped, len(t.Rows))
	}
	if err := r.checkTrials(t, trials, scoped[false] && len(owners) > 1); err != nil {
		return fmt.Errorf("%s: %w", t.Name(), err)
	}
	for _, g := range trials {
		g.to.trials = append(g.to.trials, g.trial)
	}
	return nil
}

// checkColumns makes sure that a sheet has the columns that it needs.
func (r eventReader) checkColumns(t *table) error {
	if !t.has("stimulus") {
		return t.lacks("stimulus")
	}
	if err := t.findComponent(); err != nil {
		return err
	}
	switch {
	case !t.has("onset"):
		return t.lacks("onset")
	case !t.has("offset") && !t.has("duration") && r.TrialLength == 0:
		return fmt.Errorf("%w; or give --trial-length", t.lacks("offset"))
	}
	return nil
}

// checkScope refuses a sheet that leaves it in doubt which of its owners each row is for.
func (r eventReader) checkScope(t *table, owners []*participant) error {
	if place := t.places["participant"]; t.has("participant") && !t.settled["participant"] && numbersRows(t, place) {
		return fmt.Errorf(`%[1]s: the column %[2]q may number the rows; if it names participants, add --column "participant=%[2]s", `+
			"and otherwise --column participant=", t.Name(), t.Header[place])
	}
	if t.namesOwners() || len(owners) == 1 {
		return nil
	}
	return cmp.Or(
		t.refuseLookalikes(participantRole, func(cell string) bool { return r.participants.candidates(cell) != nil }),
		t.refuseLookalikes(recordingRole, func(cell string) bool { return r.streams.candidates(cell) != nil }))
}

func (t *table) namesOwner(row sheet.Row) bool {
	return t.cell(row, "recording")+t.cell(row, "participant") != ""
}

// namesOwners reports whether any row says whose it is.
func (t *table) namesOwners() bool { return slices.ContainsFunc(t.Rows, t.namesOwner) }

// numbersRows reports whether a column is headed ID, and has another number in each of several rows.
func numbersRows(t *table, place int) bool {
	numbers := map[string]bool{}
	for _, row := range t.Rows {
		if cell := row.Cells[place]; wholeNumber.MatchString(cell) {
			numbers[cell] = true
		}
	}
	return spelling(t.Header[place]) == "id" && len(numbers) > 1 && len(numbers) == len(t.Rows)
}

// readTimes returns a row's onset and offset on the sheet's clock.
func (r eventReader) readTimes(t *table, row sheet.Row) (onset, offset float64, err error) {
	if t.cell(row, "stimulus") == "" {
		return 0, 0, errors.New("stimulus is empty")
	}
	// A column with no unit has that of the others, as in "onset (ms), duration".
	unit := cmp.Or(r.Unit, t.statedUnit(), 1)
	if onset, err = t.seconds(row, "onset", unit); err != nil || r.TrialLength > 0 {
		return onset, onset + r.TrialLength, err
	}
	var ends []float64
	for role, from := range map[string]float64{"offset": 0, "duration": onset} {
		if isMissing(t.cell(row, role)) {
			continue
		}
		seconds, err := t.seconds(row, role, unit)
		if err != nil {
			return 0, 0, err
		}
		ends = append(ends, from+seconds)
	}
	const rounding = 0.1
	switch {
	case len(ends) == 0:
		return 0, 0, errors.New("the row has no offset and no duration; fill it in, or give --trial-length")
	case slices.Max(ends)-slices.Min(ends) > rounding:
		return 0, 0, errors.New("onset and duration do not add up to offset; set one aside with --column duration= or --column offset=")
	case slices.Min(ends) <= onset:
		return 0, 0, errors.New("a trial needs an onset, and an offset after it; for events with no length, give --trial-length")
	}
	return onset, slices.Max(ends), nil
}

// statedUnit returns the unit that the headers of a sheet's times tell, or 0.
func (t *table) statedUnit() (unit float64) {
	for _, role := range []string{"onset", "offset", "duration"} {
		if t.has(role) {
			unit = cmp.Or(unit, unitOf(t.Header[t.places[role]]))
		}
	}
	return unit
}

// whose returns the participants that a row names, or else the sheet's owners.
func (r eventReader) whose(t *table, row sheet.Row, owners []*participant) ([]*participant, error) {
	participantName, recordingName := t.cell(row, "participant"), t.cell(row, "recording")
	chosen := owners
	if recordingName != "" {
		found, err := r.streams.find(recordingName)
		if err != nil {
			return nil, fmt.Errorf("%w. If the column %q means something else, add --column recording=", err, t.Header[t.places["recording"]])
		}
		chosen = found[0].participants
	}
	if participantName == "" {
		return chosen, nil
	}
	named, err := r.participants.find(participantName)
	if err != nil {
		return nil, fmt.Errorf("%w. A --participants sheet gives them other names, and --column participant= sets the column %q aside",
			err, t.Header[t.places["participant"]])
	}
	if recordingName == "" && len(named) == 1 {
		return named, nil
	}
	if recordingName == "" && len(owners) == len(r.everyone) {
		return nil, fmt.Errorf("%s is in several recordings; add a recording column", participantName)
	}
	named = slices.DeleteFunc(slices.Clone(named), func(p *participant) bool { return !slices.Contains(chosen, p) })
	if len(named) == 0 {
		return nil, fmt.Errorf("%s is not in %s", participantName, chosen[0].recording.name)
	}
	return named, nil
}

// checkTrials refuses a sheet whose trials make no sense as they were read. shared is set if they go to several
// participants alike.
func (r eventReader) checkTrials(t *table, trials []given, shared bool) error {
	if len(trials) == 0 {
		return errors.New("no row has both a stimulus and an onset")
	}
	if cmp.Or(r.Unit, t.statedUnit()) == 0 && looksLikeMilliseconds(trials) {
		return errors.New("as seconds, its times go far beyond the recording, so they may be milliseconds; " +
			"say which with --time-unit ms or --time-unit s")
	}
	const slack = 1 // seconds
	inside, beyond := 0, 0
	for _, g := range trials {
		from, to := g.to.recording.pts[0], g.to.recording.length()
		if g.offset > from && g.onset < to {
			inside++
		}
		if g.onset < from-slack || g.offset > to+slack {
			beyond++
		}
	}
	if inside == 0 {
		return errors.New("no event lies within its recording; times count from the recording's first frame, or from --clock-offset before it")
	}
	if beyond > 0 {
		r.note("%s: %d of %d trials reach outside their recording", t.Name(), beyond, len(trials))
	}
	if stimulus := repeatedAtOnce(trials); shared && stimulus != "" && len(t.free()) > 0 && !t.settled["participant"] {
		return fmt.Errorf("%q is shown twice at once, so the rows may be of several participants; "+
			"name their column with --column participant=HEADER, or add --column participant= if there is none", stimulus)
	}
	return nil
}

// looksLikeMilliseconds reports whether trials run far beyond the longest of their recordings. A recording that
// was cut short is told apart by its trials, which are short and do not reach as far.
func looksLikeMilliseconds(trials []given) bool {
	const shortestInMilliseconds = 100
	var lengths []float64
	var reach, longest float64
	for _, g := range trials {
		lengths = append(lengths, g.offset-g.onset)
		reach = max(reach, g.offset)
		longest = max(longest, g.to.recording.length())
	}
	slices.Sort(lengths)
	return reach > 2*longest && lengths[len(lengths)/2] >= shortestInMilliseconds || reach > 100*longest
}

// repeatedAtOnce returns a stimulus of which the first participant has two trials that overlap, or "".
func repeatedAtOnce(trials []given) string {
	own := slices.DeleteFunc(slices.Clone(trials), func(g given) bool { return g.to != trials[0].to })
	slices.SortFunc(own, func(a, b given) int { return cmp.Compare(a.onset, b.onset) })
	ends := map[string]float64{}
	for _, g := range own {
		if end, shown := ends[g.stimulus]; shown && g.onset < end-1e-6 {
			return g.stimulus
		}
		ends[g.stimulus] = g.offset
	}
	return ""
}
