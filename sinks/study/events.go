package study

import (
	"errors"
	"fmt"
	"slices"

	"mien/codecs/sheet"
)

// trial is a stretch of a participant's recording.
type trial struct {
	stimulus      string
	onset, offset float64
}

// readEvents gives each participant their trials, in the sheet's order. A sheet that names no recording
// and no participant holds for all.
func readEvents(path string, all recordings, everyone []*participant) error {
	findRecording, people := all.finder(), newNames[*participant]()
	for _, p := range everyone {
		people.add(p.name, p)
	}
	columns := []string{
		"stimulus|event|trial|condition|name", "onset|start|onset s|onset (s)|start (s)", "offset|end|offset s|offset (s)|end (s)",
		recordingColumn + "?", participantColumn + "?",
	}
	scopes, rows, within := map[bool]bool{}, 0, false
	err := sheet.Read(path, columns, func(row sheet.Row) error {
		t, err := readTrial(row)
		if rows++; err != nil {
			return err
		}
		recordingName, participantName, chosen := row.Cells[3], row.Cells[4], everyone
		if scopes[recordingName+participantName == ""] = true; len(scopes) > 1 {
			return errors.New("some rows name a recording or a participant and some do not; fill in every row, or none")
		}
		if participantName != "" {
			if chosen, err = people.find("participant", participantName, func(p *participant) string { return p.name }); err != nil {
				return fmt.Errorf("%w; a --participants sheet gives them other names", err)
			}
		}
		if recordingName != "" {
			r, err := findRecording(recordingName)
			if err != nil {
				return err
			}
			if chosen = slices.DeleteFunc(slices.Clone(chosen), func(p *participant) bool { return p.recording != r }); len(chosen) == 0 {
				return fmt.Errorf("%s is not in %s", participantName, r.name)
			}
		} else if participantName != "" && len(chosen) > 1 {
			return fmt.Errorf("%s is in several recordings; add a recording column", participantName)
		}
		for _, p := range chosen {
			p.trials, within = append(p.trials, t), within || t.offset <= p.recording.length()+1 || t.onset > 0 && t.onset < p.recording.length()
		}
		return nil
	})
	switch {
	case err == nil && rows == 0:
		return fmt.Errorf("%s has no rows", path)
	case err == nil && !within:
		return fmt.Errorf("%s: no event lies within its recording; onset and offset are seconds from the recording's first frame", path)
	}
	return err
}

func readTrial(row sheet.Row) (t trial, err error) {
	if t.stimulus = row.Cells[0]; t.stimulus == "" {
		return t, errors.New("stimulus is empty")
	}
	if t.onset, err = row.Seconds(1); err != nil {
		return t, err
	}
	if t.offset, err = row.Seconds(2); err == nil && (t.onset < 0 || t.offset <= t.onset) {
		err = errors.New("onset must be 0 or more, and offset after it")
	}
	return t, err
}
