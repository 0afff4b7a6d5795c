package files

import (
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"mien/codecs"
	"mien/sinks/format"
	"mien/sinks/results"
)

// The columns that a survey reads. Each is null in the tables that lack it.
const (
	columnStream = iota
	columnRun
	columnTime
	columnFrame
	columnPTS
	columnTrack
	columnFaces
	columnStart
)

var surveySchema = arrow.NewSchema([]arrow.Field{
	columnStream: {Name: "stream", Type: arrow.BinaryTypes.String},
	columnRun:    {Name: "run", Type: arrow.BinaryTypes.String},
	columnTime:   {Name: "time", Type: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}},
	columnFrame:  {Name: "frame", Type: arrow.PrimitiveTypes.Int64},
	columnPTS:    {Name: "pts", Type: arrow.PrimitiveTypes.Float64},
	columnTrack:  {Name: "track", Type: arrow.PrimitiveTypes.Int64},
	columnFaces:  {Name: "faces", Type: arrow.PrimitiveTypes.Int64},
	columnStart:  {Name: "start", Type: arrow.PrimitiveTypes.Float64},
}, nil)

// survey is what the parts of one output hold.
type survey struct {
	// streams are by plainName.
	streams map[string]*streamRows
	// tables has those with a part that is not damaged.
	tables      map[string]bool
	lastJournal int
	// unfinished has, by plainName, the rows that the state takes for not stored yet.
	unfinished map[string]*codecs.Unfinished
}

// streamRows sums up the rows of a stream.
type streamRows struct {
	// holding leaves out the rows of a camera.
	*holding
	name, lastRun string
	// lastFrame is the highest in any table, or -1, and pts is that frame's. time is the latest of any row.
	lastFrame, time int64
	pts             float64
	// epoch is the highest in any track id.
	epoch int64
	// finished is set if one of the camera's unfinished rows is stored.
	finished bool

	// These are of the frames table: the sum of its faces column, the frame after the last row's, and
	// whether a row went back before that.
	faces, nextFrame       int64
	repeats, hasFirstFrame bool
}

// survey reads an output's undated parts, and the dated ones that are in doubt. It repairs those that are damaged.
func (s *store) survey(output int) (*survey, error) {
	found, damaged, err := s.readParts(output)
	if err != nil || len(damaged) == 0 {
		return found, err
	}
	for _, part := range damaged {
		if _, err := s.rewrite(location{output, part}, func(string) bool { return true }); err != nil {
			return nil, err
		}
	}
	// A part that is still listed has whole lines with values that make no sense.
	found, damaged, err = s.readParts(output)
	if err != nil || len(damaged) == 0 {
		return found, err
	}
	for _, part := range damaged {
		if err := s.setAside(location{output, part}, format.ErrDamaged); err != nil {
			return nil, err
		}
	}
	found, _, err = s.readParts(output)
	return found, err
}

func (s *store) readParts(output int) (found *survey, damaged []results.Part, err error) {
	parts, err := results.Parts(s.outputs[output].Dir, "")
	if err != nil {
		return nil, nil, err
	}
	found = &survey{streams: map[string]*streamRows{}, tables: map[string]bool{}, unfinished: map[string]*codecs.Unfinished{}}
	for _, position := range s.state.Streams {
		if position.Unfinished != nil {
			found.unfinished[plainName(position.Name)] = position.Unfinished
		}
	}
	for _, part := range parts {
		found.tables[part.Table()] = true
		found.lastJournal = max(found.lastJournal, part.Journal())
		if dated(part) && part.Journal() < s.state.CheckFrom {
			continue
		}
		err := found.read(part)
		if errors.Is(err, format.ErrDamaged) {
			damaged = append(damaged, part)
		} else if err != nil {
			return nil, nil, err
		}
	}
	return found, damaged, nil
}

func (s *survey) read(part results.Part) error {
	table := part.Table()
	journal := journalKey(part.Run(), part.Journal())
	return results.ScanParts([]results.Part{part}, surveySchema, func(row results.Row) error {
		if !row.Known(columnStream) {
			return format.ErrDamaged
		}
		name := plainName(row.Text(columnStream))
		rows := s.streams[name]
		if rows == nil {
			rows = newStreamRows(strings.Clone(row.Text(columnStream)))
			s.streams[strings.Clone(name)] = rows
		}
		rows.add(table, row)
		if row.Known(columnTime) {
			rows.finished = rows.finished || isAmong(s.unfinished[name], table, row)
		} else {
			rows.Rows[table]++
			rows.addJournals(journal)
		}
		return nil
	})
}

// rowsOf returns those of the stream with a plainName, which may be none.
func (s *survey) rowsOf(name string) *streamRows {
	if rows := s.streams[name]; rows != nil {
		return rows
	}
	return newStreamRows(name)
}

func newStreamRows(name string) *streamRows {
	return &streamRows{holding: newHolding(), name: name, lastFrame: -1}
}

func (r *streamRows) add(table string, row results.Row) {
	if run := row.Text(columnRun); run > r.lastRun {
		r.lastRun = strings.Clone(run)
	}
	r.time = max(r.time, row.Int(columnTime))
	r.epoch = max(r.epoch, row.Int(columnTrack)>>32)
	frame := row.Int(columnFrame)
	if row.Known(columnFrame) && frame > r.lastFrame {
		r.lastFrame = frame
		r.pts = row.Float(columnPTS)
	}
	if table == "frames" {
		r.addFrame(frame, row.Int(columnFaces))
	}
}

func (r *streamRows) addFrame(frame, faces int64) {
	r.faces += faces
	r.repeats = r.repeats || frame < r.nextFrame
	r.nextFrame = frame + 1
	r.hasFirstFrame = r.hasFirstFrame || frame == 0
}

// isAmong reports whether a row is one of a camera's unfinished ones.
func isAmong(unfinished *codecs.Unfinished, table string, row results.Row) bool {
	switch {
	case unfinished == nil:
		return false
	case table == "windows":
		return unfinished.Window != nil && unfinished.Window.Start == row.Float(columnStart)
	case table == "tracks":
		return slices.ContainsFunc(unfinished.Tracks, func(t codecs.Track) bool { return t.ID == row.Int(columnTrack) })
	}
	return table == "episodes" && slices.ContainsFunc(unfinished.Episodes, func(e codecs.Episode) bool {
		return e.Track == row.Int(columnTrack) && e.Start == row.Float(columnStart)
	})
}

// aheadOf reports whether a camera has rows from after a position.
func (r *streamRows) aheadOf(position codecs.Position) bool {
	return r.lastFrame >= position.Next || r.epoch > position.Last.Epoch || r.finished
}

// after returns a position moved past the rows, in an epoch that has ended and that no track id has.
func (r *streamRows) after(position codecs.Position) codecs.Position {
	position.Last.Run = max(position.Last.Run, r.lastRun)
	position.Last.Epoch = max(position.Last.Epoch, r.epoch) + 1
	position.Last.Seq = 0
	if r.lastFrame >= position.Next {
		position.Next = r.lastFrame + 1
		position.PTS = r.pts
	}
	position.Time = max(position.Time, r.time)
	position.End = &codecs.Outcome{Status: codecs.Interrupted}
	position.Unfinished = nil
	return position
}
