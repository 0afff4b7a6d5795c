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

// Units names and describes the action units. Journals store them in this order.
var Units = [...]struct{ Name, Action string }{
	AU01: {"au01", "Inner brows raised"},
	AU02: {"au02", "Outer brows raised"},
	AU04: {"au04", "Brows lowered and drawn together"},
	AU05: {"au05", "Upper lids raised"},
	AU06: {"au06", "Cheeks raised"},
	AU07: {"au07", "Lower lids raised"},
	AU12: {"au12", "Lip corners pulled up and out"},
	AU15: {"au15", "Lip corners pulled down"},
	AU20: {"au20", "Lips stretched sideways"},
	AU25: {"au25", "Lips parted"},
	AU26: {"au26", "Jaw dropped"},
	AU45: {"au45", "Eyes closed"},
	AU09: {"au09", "Nose wrinkled"},
	AU10: {"au10", "Upper lip raised"},
	AU17: {"au17", "Chin raised"},
}
