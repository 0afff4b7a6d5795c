package codecs

import (
	"math"
	"slices"
)

func faces(labels []string) Table {
	box := func(name, doc string, side func(Box) float64) Column {
		return single(name, "px", doc, func(r row) (float32, bool) { return float32(side(r.face().Box)), true })
	}
	return Table{
		Name: "faces", Doc: "A row for each face in each frame. Where the mesh does not fit, as on a profile, all after `score` is null but for `quality`.",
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
		}, expressionColumns(labels), behaviourColumns(labels), []Column{zoneColumn()}),
	}
}

func zoneColumn() Column {
	return text("zone", "The area that the box's centre is in; of several, the first by name.", func(r row) string {
		if zones := r.face().Zones; len(zones) > 0 {
			return zones[0]
		}
		return ""
	})
}

func trackColumn() Column {
	return integer("track", "", "The same for one face through a shot, and never reused within a stream.", func(r row) (int64, bool) {
		return r.face().Track, true
	})
}

func angle(name, doc string, value func(*Pose) float32) Column {
	return single(name, "°", doc, func(r row) (float32, bool) {
		if pose := r.face().Pose; pose != nil {
			return value(pose), true
		}
		return 0, false
	})
}

func behaviourColumns(labels []string) []Column {
	gaze, position := func(r row) Floats { return r.face().Gaze }, func(r row) Floats { return r.face().Position }
	columns := []Column{
		text("emotion_smooth", "The expression, smoothed over time.", func(r row) string {
			if i := r.face().Smooth; i != nil && *i >= 0 && *i < len(labels) {
				return labels[*i]
			}
			return ""
		}),
		valence(labels),
		single("quality", "", "How well the face can be read, 0 to 1. It is usable from 0.4, and 0 where the mesh does not fit.", func(r row) (float32, bool) {
			return r.face().Quality, true
		}),
		boolean("occluded", "", "The eyes or the mouth are covered, or outside the frame.", func(r row) (bool, bool) { return r.face().Covered(), r.face().Occluded != nil }),
		boolean("static", "", "The face neither turns nor blinks, like a portrait on a wall.", func(r row) (bool, bool) {
			return r.face().Static, r.face().Pose != nil
		}),
		boolean("speaking", "", "The lips move as in speech. Null for a photo, a covered mouth, and under 8 frames a second.", func(r row) (bool, bool) {
			speaking := r.face().Speaking
			return speaking != nil && *speaking, speaking != nil
		}),
		element("gaze_yaw", "°", "With `--gaze`, unless the eyes are shut or covered. Signed like `yaw`, from the camera's axis.", 0, gaze),
		element("gaze_pitch", "°", "Likewise, signed like `pitch`.", 1, gaze),
		element("head_x", "mm", "The point between the eyes, to the right of the camera's axis.", 0, position),
		element("head_y", "mm", "Below the axis.", 1, position),
		element("head_z", "mm", "Along the axis. It is only as true as the source's `fov`.", 2, position),
	}
	for i, unit := range Units {
		columns = append(columns, single(unit.Name, "", unit.Action+", 0 to 5. [Evidence](behaviour.md#action-units): "+unit.Evidence+".", func(r row) (float32, bool) {
			if units := r.face().Units; i < len(units) { // Journals of format 1 have fewer.
				return units[i], !math.IsNaN(float64(units[i]))
			}
			return 0, false
		}))
	}
	return columns
}
