package codecs

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
)

// Tables declares the tables of a run. Its zero value gives every table's name.
func Tables(run Run) []Table {
	return []Table{
		frames(), faces(run.Labels), tracks(), episodes(), windows(run.Labels), visits(run.Labels), events(),
		descriptors(run.Descriptors),
	}
}

// TableNamed returns one of the tables that a run writes.
func TableNamed(run Run, name string) (Table, bool) {
	for _, t := range Written(run) {
		if t.Name == name {
			return t, true
		}
	}
	return Table{}, false
}

// Written returns the tables that a run writes.
func Written(run Run) []Table {
	return slices.DeleteFunc(Tables(run), func(t Table) bool { return t.Omitted })
}

// streamColumns lead every table. time gives the microseconds that the row is of.
func streamColumns(doc string, time func(row) int64) []Column {
	return []Column{
		text("run", "The run that made the row. Ids sort by time.", func(r row) string { return r.Run }),
		text("stream", "The camera's name, or the input's path as given.", func(r row) string { return r.Name }),
		timestamp("time", "", doc+" Null for a file.", func(r row) (arrow.Timestamp, bool) { return arrow.Timestamp(time(r)), time(r) != 0 }),
	}
}

// placeColumns lead every table that has a row for a frame, or for something in it.
func placeColumns() []Column {
	return append(streamColumns("When a camera's frame arrived.", func(r row) int64 { return r.Time }),
		integer("frame", "", "Counts the source's frames from 0, analysed or not.", func(r row) (int64, bool) { return r.Index, true }),
		seconds("pts", "Time from the stream's first frame, by its own timestamps.", func(r row) float64 { return r.PTS }),
	)
}

func seconds(name, doc string, value func(row) float64) Column {
	return double(name, "s", doc, func(r row) (float64, bool) { return value(r), true })
}

func oneIf(present bool) int {
	if present {
		return 1
	}
	return 0
}

func frames() Table {
	return Table{
		Name: "frames", Doc: "A row for each analysed frame, with faces or none.",
		rows: func(f *Frame) int { return oneIf(f.Analysed()) },
		Columns: append(placeColumns(),
			integer("width", "px", "Of the upright frame, with square pixels.", func(r row) (int64, bool) { return int64(r.Width), true }),
			integer("height", "px", "Of the upright frame.", func(r row) (int64, bool) { return int64(r.Height), true }),
			integer("faces", "", "The frame's rows in `faces`. Null if it failed, or if only aggregates are let out.", func(r row) (int64, bool) {
				return int64(len(r.Faces)), r.Failure == "" && !r.Withheld
			}),
			text("error", "Why the frame could not be analysed.", func(r row) string { return r.Failure }),
		),
	}
}

func descriptors(kinds []string) Table {
	t := Table{
		Name: "descriptors", Doc: "With `--descriptors`, a row for each row of `faces`, with a column for each kind in [Models](models.md#descriptors).",
		Omitted: len(kinds) == 0, Columns: append(placeColumns(), trackColumn()), rows: func(f *Frame) int { return len(f.Faces) },
	}
	for _, kind := range kinds {
		t.Columns = append(t.Columns, list(kind, "", "Null unless it was asked for and the mesh fits.", func(r row) Floats { return r.face().Descriptors[kind] }))
	}
	return t
}

func tracks() Table {
	track := func(r row) *Track { return &r.Tracks[r.n] }
	const personDoc = "The first track of the stream that shows the same face. See [People](people.md)."
	return Table{
		Name: "tracks", Doc: "A row for each unbroken sight of a face, once it has ended.",
		rows: func(f *Frame) int { return len(f.Tracks) },
		Columns: append(streamColumns("When its first frame arrived.", func(r row) int64 { return track(r).Time }),
			integer("track", "", "As in `faces`.", func(r row) (int64, bool) { return track(r).ID, true }),
			integer("person", "", personDoc, func(r row) (int64, bool) { return track(r).Person, true }),
			seconds("start", "The `pts` of its first frame.", func(r row) float64 { return track(r).Start }),
			seconds("end", "The `pts` of its last frame.", func(r row) float64 { return track(r).End }),
			integer("frames", "", "Its rows in `faces`.", func(r row) (int64, bool) { return track(r).Frames, true }),
			seconds("usable", "The time in it with a usable face.", func(r row) float64 { return track(r).Usable }),
		),
	}
}

func episodes() Table {
	episode := func(r row) *Episode { return &r.Episodes[r.n] }
	return Table{
		Name: "episodes", Doc: "A row for each expression of a track, other than neutral. See [Behaviour](behaviour.md#episodes).",
		rows: func(f *Frame) int { return len(f.Episodes) },
		Columns: append(streamColumns("When its first frame arrived.", func(r row) int64 { return episode(r).Time }),
			integer("track", "", "As in `faces`.", func(r row) (int64, bool) { return episode(r).Track, true }),
			text("emotion", "The expression.", func(r row) string { return episode(r).Emotion }),
			seconds("start", "Its onset, on the scale of `pts`.", func(r row) float64 { return episode(r).Start }),
			seconds("apex", "When it was strongest.", func(r row) float64 { return episode(r).Apex }),
			seconds("end", "When it faded, or the face was last read.", func(r row) float64 { return episode(r).End }),
			single("peak", "", "Its highest probability.", func(r row) (float32, bool) { return episode(r).Peak, true }),
			boolean("micro", "", "It lasted half a second or less.", func(r row) (bool, bool) { return episode(r).Micro, true }),
		),
	}
}

func windows(labels []string) Table {
	window := func(r row) *Window { return &r.Windows()[r.n] }
	t := Table{
		Name: "windows", Doc: "A row for each window of time in which a stream had frames, for the whole view and for each zone. Static faces are left out.",
		rows: func(f *Frame) int { return oneIf(f.Window != nil) + len(f.ZoneWindows) },
		Columns: append(streamColumns("Its start on the clock: a multiple of its length, but for a run's first.", func(r row) int64 { return window(r).Time }),
			seconds("start", "On the scale of `pts`.", func(r row) float64 { return window(r).Start }),
			seconds("end", "The first `pts` that is not in it.", func(r row) float64 { return window(r).End }),
			integer("tracks", "", "The tracks that had a usable face in it.", func(r row) (int64, bool) { return int64(window(r).Tracks), true }),
		),
	}
	for i, label := range labels {
		const doc = "The mean over their usable faces. Null if there were none."
		t.Columns = append(t.Columns, element("p_"+label, "", doc, i, func(r row) Floats { return window(r).Means }))
	}
	t.Columns = append(t.Columns,
		double("usable", "s", "The time in it with a usable face, summed over the tracks.", func(r row) (float64, bool) {
			return optional(window(r).Usable)
		}),
		text("zone", "Null for the whole view.", func(r row) string { return window(r).Zone }),
		integer("people", "", "The people who were seen in it, with a usable face or not.", func(r row) (int64, bool) {
			return optional(window(r).People)
		}),
	)
	return t
}
