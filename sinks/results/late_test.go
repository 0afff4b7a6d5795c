package results_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	"mien/sinks/format"
	"mien/sinks/results"
)

// month stores a camera's frame, window and visit for each day. The visit that begins on day 3 ends on day 5.
func month(t *testing.T, f format.Format, first time.Time) *results.Folder {
	return synthetic.Store(t, f, func(write func(...*codecs.Frame)) {
		for day := range 30 {
			frame := synthetic.Frame("lobby", day)
			frame.Time = first.AddDate(0, 0, day).UnixMicro()
			frame.Window = &codecs.Window{End: 10, Time: frame.Time, People: new(int64(1))}
			frame.Visits = []codecs.Visit{{End: 4, Time: frame.Time}}
			if day == 5 {
				frame.Visits = append(frame.Visits, codecs.Visit{End: 2 * 86400, Time: first.AddDate(0, 0, 3).UnixMicro()})
			}
			write(frame)
		}
	})
}

func TestAVisitThatIsFiledDaysLaterCountsOnItsOwnDay(t *testing.T) {
	for _, f := range []format.Format{format.Parquet, format.JSONL} {
		folder := month(t, f, moment(t, "2026-07-01T12:00Z"))
		require.NoError(t, folder.Select("2026-07-04T00:00Z", "2026-07-05T00:00Z", nil))
		figures, err := folder.Figures(0)
		require.NoError(t, err)
		require.Equal(t, []float64{2, 86402}, []float64{figures[0].Visits, figures[0].Dwell})

		parts, err := results.Parts(folder.Dir, "")
		require.NoError(t, err)
		read, covers := map[string]int{}, folder.Selection.Covers()
		for _, part := range parts {
			if covers(part) {
				read[part.Table()]++
			}
		}
		require.Equal(t, map[string]int{"frames": 1, "windows": 1, "visits": 3}, read)
	}
}
