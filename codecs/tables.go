package codecs

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
)

// Tables declares the tables of a run. Its zero value gives every table's name.
func Tables(run Run) []Table {
	return []Table{frames(), faces(run.Labels), descriptors(run.Descriptors)}
}

// placeColumns lead every table that has a row for a frame, or for something in it.
func placeColumns() []Column {
	return []Column{
		text("run", "The run that made the row. Ids sort by time.", func(r row) string { return r.Run }),
		text("stream", "The camera's name, or the input's path as given.", func(r row) string { return r.Name }),
		integer("frame", "", "Counts the source's frames from 0, analysed or not.", func(r row) (int64, bool) { return r.Index, true }),
		double("pts", "s", "Time from the stream's first frame, by its own timestamps.", func(r row) (float64, bool) { return r.PTS, true }),
		timestamp("time", "", "When a camera's frame arrived. Null for a file.", func(r row) (arrow.Timestamp, bool) {
			return arrow.Timestamp(r.Time), r.Time != 0
		}),
	}
}

func frames() Table {
	return Table{
		Name: "frames", Doc: "A row for each analysed frame, with faces or none.",
		rows: func(f *Frame) int {
			if f.Analysed() {
				return 1
			}
			return 0
		},
		Columns: append(placeColumns(),
			integer("width", "px", "Of the upright frame, with square pixels.", func(r row) (int64, bool) { return int64(r.Width), true }),
			integer("height", "px", "Of the upright frame.", func(r row) (int64, bool) { return int64(r.Height), true }),
			integer("faces", "", "The frame's rows in `faces`. Null if it failed.", func(r row) (int64, bool) {
				return int64(len(r.Faces)), r.Failure == ""
			}),
			text("error", "Why the frame could not be analysed.", func(r row) string { return r.Failure }),
		),
	}
}

func faces(labels []string) Table {
	box := func(name, doc string, side func(Box) float64) Column {
		return single(name, "px", doc, func(r row) (float32, bool) { return float32(side(r.face().Box)), true })
	}
	return Table{
		Name: "faces", Doc: "A row for each face in each frame. Where the mesh does not fit, as on a profile, all after `score` is null.",
		rows: func(f *Frame) int { return len(f.Faces) },
		Columns: slices.Concat(placeColumns(), []Column{
			trackColumn(),
			box("x", "The box's left side. Boxes are clamped to the frame.", func(b Box) float64 { return b.X }),
			box("y", "The box's top.", func(b Box) float64 { return b.Y }),
			box("w", "The box's width.", func(b Box) float64 { return b.W }),
			box("h", "The box's height.", func(b Box) float64 { return b.H }),
			single("score", "", "That this is a face, 0 to 1: by the mesh where it fits, else by the detector.", func(r row) (float32, bool) {
				return r.face().Score, true
			}),
			angle("yaw", "Positive with the nose toward the image's left.", func(p *Pose) float32 { return p.Yaw }),
			angle("pitch", "Positive looking up.", func(p *Pose) float32 { return p.Pitch }),
			angle("roll", "Positive clockwise in the image.", func(p *Pose) float32 { return p.Roll }),
			list("landmarks", "px", "The common 68 points: x0, y0, x1, …", func(r row) Floats { return r.face().Landmarks }),
		}, expressionColumns(labels)),
	}
}

func trackColumn() Column {
	return integer("track", "", "The same for one face through a shot, and never reused within a stream.", func(r row) (int64, bool) {
		return r.face().Track, true
	})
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

func angle(name, doc string, value func(*Pose) float32) Column {
	return single(name, "°", doc, func(r row) (float32, bool) {
		if pose := r.face().Pose; pose != nil {
			return value(pose), true
		}
		return 0, false
	})
}

func expressionColumns(labels []string) []Column {
	probability := func(name, doc string, pick func(Floats) int) Column {
		return single(name, "", doc, func(r row) (float32, bool) {
			if p := r.face().Probabilities; len(p) == len(labels) {
				return p[pick(p)], true
			}
			return 0, false
		})
	}
	columns := []Column{
		text("emotion", "This frame's most probable expression, unsmoothed.", func(r row) string {
			if p := r.face().Probabilities; len(p) == len(labels) {
				return labels[p.Top()]
			}
			return ""
		}),
		probability("confidence", "The probability of `emotion`.", Floats.Top),
	}
	for i, label := range labels {
		columns = append(columns, probability("p_"+label, "The probability of "+label+".", func(Floats) int { return i }))
	}
	return columns
}
