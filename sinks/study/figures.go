package study

import (
	"io"
	"time"

	"mien/sinks/format"
	"mien/sinks/results"
)

// WriteFigures writes a row for each of a folder's figures. Its times are text with the zone's offset, so that
// they read as the site's clocks did.
func WriteFigures(to io.Writer, f format.Format, folder *results.Folder, figures []results.Figure) error {
	w := &writer{to: to, format: f}
	probabilities := folder.Probabilities()
	for _, figure := range figures {
		w.text("start", figure.Start.Format(time.RFC3339))
		w.text("end", figure.End.Format(time.RFC3339))
		w.text("stream", figure.Stream)
		w.text("zone", figure.Zone)
		w.number("covered", figure.Covered)
		w.count("visits", figure.Visits)
		w.number("dwell", figure.Dwell)
		w.number("dwell_median", figure.MedianDwell)
		w.number("attention", figure.Attention)
		w.count("people", figure.People)
		w.number("usable", figure.Usable)
		for i, name := range probabilities {
			w.number(name, figure.Means[i])
		}
		w.number("valence", figure.Valence)
		w.endRow()
	}
	return w.close()
}
