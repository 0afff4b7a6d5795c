package study

import (
	"fmt"
	"slices"
	"strings"

	"mien/codecs/sheet"
)

// PsychoPy logs each component of each routine in columns named COMPONENT.started and COMPONENT.stopped.
const started, stopped = ".started", ".stopped"

func isPsychoPy(header []string) bool {
	return slices.ContainsFunc(header, func(cell string) bool {
		return cell == "psychopyVersion" || strings.HasSuffix(cell, started) && !strings.ContainsAny(cell, ",;\t")
	})
}

// findComponent takes the onset and the offset from the component that shows the stimulus, where the user has
// named it or only one starts in the trials' rows.
func (t *table) findComponent() error {
	if !t.has("onset") {
		var candidates []string
		for _, place := range t.free() {
			inTrial := func(row sheet.Row) bool { return t.cell(row, "stimulus") != "" && !isMissing(row.Cells[place]) }
			if strings.HasSuffix(t.Header[place], started) && slices.ContainsFunc(t.Rows, inTrial) {
				candidates = append(candidates, t.Header[place])
			}
		}
		if len(candidates) == 0 {
			return nil
		} else if len(candidates) > 1 {
			return fmt.Errorf("%s: any of %q could be the onset; choose with --column onset=HEADER", t.Name(), candidates)
		}
		t.places["onset"] = t.column(candidates[0])
	}
	component, found := strings.CutSuffix(t.Header[t.places["onset"]], started)
	if end := t.column(component + stopped); found && end >= 0 && !t.settled["offset"] && !t.settled["duration"] {
		t.places["offset"] = end
		delete(t.places, "duration") // A column of the conditions, and not what was shown.
	}
	return nil
}
