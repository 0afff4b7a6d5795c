package results

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Selection is some streams over a stretch of clock time. Its zero value is everything.
type Selection struct {
	// From and To bound a row's time, which is before To. A file's rows have none, so either bound leaves them out.
	From, To time.Time
	// Streams is empty for all.
	Streams []string
}

// Timed reports whether the selection has a bound in time.
func (s Selection) Timed() bool { return !s.From.IsZero() || !s.To.IsZero() }

// HasStream reports whether a stream is selected.
func (s Selection) HasStream(name string) bool {
	return len(s.Streams) == 0 || slices.Contains(s.Streams, name)
}

// hasTime takes microseconds, which are 0 for a file's row.
func (s Selection) hasTime(microseconds int64) bool {
	if microseconds == 0 {
		return !s.Timed()
	}
	return (s.From.IsZero() || microseconds >= s.From.UnixMicro()) && (s.To.IsZero() || microseconds < s.To.UnixMicro())
}

// Covers returns a test of whether a part may hold selected rows. The test is not safe for concurrent use.
//
// A row is filed under the day on which it was closed. For a visit, say, that may be days after its time.
// The manifest of the part's run tells how many at most.
func (s Selection) Covers() func(Part) bool {
	manifests := map[string]Manifest{}
	return func(part Part) bool {
		filed, dated := part.Day()
		switch {
		case !s.Timed():
			return true
		case !dated || !s.mayBeFiledOn(filed, part.Table()):
			return false
		case s.To.IsZero() || filed.Before(s.To):
			return true
		}
		manifest, read := manifests[part.Run()]
		if !read {
			manifest, _ = ReadManifest(ManifestPath(filepath.Dir(part.tableFolder()), part.Run())) // Without it, read the part.
			manifests[part.Run()] = manifest
		}
		return manifest.DaysLate == nil || filed.AddDate(0, 0, -manifest.DaysLate[part.Table()]).Before(s.To)
	}
}

// mayBeFiledOn reports whether any run may have filed a table's selected rows under a day.
func (s Selection) mayBeFiledOn(filed time.Time, table string) bool {
	ofOneFrame := table == "frames" || table == "faces" || table == "descriptors"
	if ofOneFrame && !s.To.IsZero() && !filed.Before(s.To) {
		return false
	}
	return filed.Add(day).After(s.From)
}

// parts lists those of a table that may hold selected rows.
func (s Selection) parts(dir, table string) ([]Part, error) {
	parts, err := partsOn(dir, table, func(days []string) []string {
		return slices.DeleteFunc(days, func(folder string) bool {
			filed, dated := dayOf(folder)
			return dated && !s.mayBeFiledOn(filed, table)
		})
	})
	covers := s.Covers()
	return slices.DeleteFunc(parts, func(p Part) bool { return !covers(p) }), err
}

// Select sets the folder's Selection from what a user typed. from and to may be empty, and are in the
// folder's Timezone.
func (f *Folder) Select(from, to string, streams []string) error {
	if from == "" && to == "" && len(streams) == 0 {
		return nil
	}
	zone, err := f.Timezone()
	if err != nil {
		return err
	}
	now := time.Now().In(zone)
	s := Selection{Streams: streams}
	if s.From, err = ParseMoment(from, now); err != nil {
		return fmt.Errorf("--from %q %w", from, err)
	}
	if s.To, err = ParseMoment(to, now); err != nil {
		return fmt.Errorf("--to %q %w", to, err)
	}
	if !s.To.IsZero() && !s.From.Before(s.To) {
		return errors.New("--to must be after --from; a date stands for the start of its day, so end a day with the next date")
	}
	inputs, _, err := f.Inputs()
	if err != nil {
		return err
	}
	for _, name := range streams {
		if _, known := inputs[name]; !known && len(inputs) > 0 {
			names := slices.Sorted(maps.Keys(inputs))
			return fmt.Errorf("--stream %q is not among the %d of %s, such as %q", name, len(names), f.Dir, names[:min(len(names), 5)])
		}
	}
	f.Selection = s
	return nil
}

// ParseMoment reads a date, a date and a time, "today" or "yesterday", on the clock of now's zone unless the
// text has an offset. A day stands for its start, and "" gives the zero time.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	zone := now.Location()
	startOf := func(date time.Time, daysLater int) time.Time {
		noon := time.Date(date.Year(), date.Month(), date.Day()+daysLater, 12, 0, 0, 0, zone)
		return Periods{day, zone}.Start(noon) // Some zones skip midnight.
	}
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	switch text {
	case "":
		return time.Time{}, nil
	case "TODAY":
		return startOf(now, 0), nil
	case "YESTERDAY":
		return startOf(now, -1), nil
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return startOf(date, 0), nil
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if moment, err := time.Parse(layout+"Z07:00", text); err == nil {
			return moment.In(zone), nil
		}
		if wall, err := time.Parse(layout, text); err == nil {
			return onTheClock(wall, zone)
		}
	}
	return time.Time{}, errors.New(`is not a date such as 2030-01-31, a time such as "2030-01-31 08:00", today or yesterday`)
}

// onTheClock returns the one moment at which a zone's clocks show what wall shows in UTC.
func onTheClock(wall time.Time, zone *time.Location) (time.Time, error) {
	var moments []time.Time
	for _, near := range []time.Time{wall.Add(-day), wall.Add(day)} {
		moment := wall.Add(-offsetAt(near.In(zone))).In(zone)
		if wall.Sub(moment) == offsetAt(moment) {
			moments = append(moments, moment)
		}
	}
	switch moments = slices.CompactFunc(moments, time.Time.Equal); len(moments) {
	case 0:
		return time.Time{}, fmt.Errorf("is a time that the clocks of %s skip", zone)
	case 1:
		return moments[0], nil
	}
	return time.Time{}, fmt.Errorf("comes twice in %s; add %s for the first, or %s for the second",
		zone, moments[0].Format("-07:00"), moments[1].Format("-07:00"))
}
