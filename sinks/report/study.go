package report

// stimulus is a stretch of a recording in which something was shown.
type stimulus struct {
	Name  string `json:"name"`
	Start number `json:"start"`
	End   number `json:"end"`
}
