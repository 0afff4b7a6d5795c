package codecs

// The places of the action units in a face's Units.
const (
	AU01 = iota
	AU02
	AU04
	AU05
	AU06
	AU07
	AU12
	AU15
	AU20
	AU25
	AU26
	AU45
	AU09
	AU10
	AU17
)

// FullAction is the value of an action unit at its strongest. At rest it is 0.
const FullAction = 5

// EyesShut is the AU45 from which the eyes count as shut, as in a blink.
const EyesShut = 2

// Units names and describes the action units. Journals store them in this order. Evidence has
// the areas under the ROC curve that docs/behaviour.md explains.
var Units = [...]struct{ Name, Action, Evidence string }{
	AU01: {"au01", "Inner brows raised", "0.96 on labelled faces, 0.95 for surprise"},
	AU02: {"au02", "Outer brows raised", "0.97 on labelled faces, 0.96 for surprise"},
	AU04: {"au04", "Brows lowered and drawn together", "0.96 on labelled faces, 0.95 for anger"},
	AU05: {"au05", "Upper lids raised", "0.99 on labelled faces, 0.97 for surprise"},
	AU06: {"au06", "Cheeks raised", "0.95 on labelled faces, 0.92 for happiness"},
	AU07: {"au07", "Lower lids raised", "0.98 on labelled faces, 0.91 for anger"},
	AU12: {"au12", "Lip corners pulled up and out", "0.99 on labelled faces, 0.99 for happiness"},
	AU15: {"au15", "Lip corners pulled down", "0.92 on labelled faces, 0.75 for sadness"},
	AU20: {"au20", "Lips stretched sideways", "0.89 on labelled faces, 0.91 for fear"},
	AU25: {"au25", "Lips parted", "0.97 on labelled faces"},
	AU26: {"au26", "Jaw dropped", "0.99 on labelled faces, 0.96 for surprise"},
	AU45: {"au45", "Eyes closed", "0.99 on labelled faces"},
	AU09: {"au09", "Nose wrinkled", "0.96 on labelled faces, 0.93 for disgust"},
	AU10: {"au10", "Upper lip raised", "0.94 on labelled faces, 0.92 for disgust"},
	AU17: {"au17", "Chin raised", "0.94 on labelled faces, 0.67 for sadness, which is too low: it is always null"},
}
