package files

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/sinks/results"
)

// roll turns a journal into parts, records that, and deletes the journal. Each step can be made again
// after a crash. Replaced rows go before their successors come, so no reader sees both, and the
// manifest changes in between, so it never gives one file's content for another's rows.
func (s *store) roll(number int, replaced replacements) error {
	r := &roller{store: s, number: number, replaced: replaced, partitions: map[partitionKey]*partition{}}
	defer r.discard()
	old := s.forget(replaced)
	if err := withJournal(s.home.journal(number), r.fill); err != nil {
		return err
	}
	if err := r.eachPart((*part).finish); err != nil {
		return err
	}
	emptied, err := s.dropRows(old, number)
	if err != nil {
		return err
	}
	if r.entries > 0 {
		if err := s.updateManifest(r.journalRun.ID, r.daysLate()); err != nil {
			return err
		}
	}
	if err := r.publish(); err != nil {
		return err
	}
	if err := s.removeEmptied(emptied); err != nil {
		return err
	}
	s.state.Rolled = number
	if err := s.save(); err != nil {
		return err
	}
	return os.Remove(s.home.journal(number))
}

// roller is the roll of one journal.
type roller struct {
	*store
	number     int
	journalRun codecs.Run
	journalKey string
	entries    int
	replaced   replacements
	tables     []codecs.Table
	// missing marks the tables that have no part yet. They get one even with no rows, so that readers
	// find their schemas.
	missing    []bool
	partitions map[partitionKey]*partition
	pending    []*part
}

// partitionKey is a table and a day since 1970, which is 0 for files.
type partitionKey struct {
	table string
	day   int64
}

// partition has the rows of a table and a day, and their part in each output.
type partition struct {
	*codecs.Batch
	parts []*part
	// writing has the parts encode one record while the next is gathered.
	writing errgroup.Group
	// firstDay is that of its earliest row's time.
	firstDay int64
}

const microsecondsADay = int64(24 * time.Hour / time.Microsecond)

// daysLate returns, for each table that has such rows, the most days by which a row is filed after its time.
func (r *roller) daysLate() map[string]int {
	late := map[string]int{}
	for key, p := range r.partitions {
		if days := int(key.day - p.firstDay); days > late[key.table] {
			late[key.table] = days
		}
	}
	return late
}

func (p *partition) write(record arrow.Record) error {
	times := record.Column(record.Schema().FieldIndices("time")[0]).(*array.Timestamp)
	for row := range times.Len() {
		if times.IsValid(row) {
			p.firstDay = min(p.firstDay, int64(times.Value(row))/microsecondsADay)
		}
	}
	if err := p.writing.Wait(); err != nil {
		return err
	}
	for _, part := range p.parts {
		record.Retain()
		p.writing.Go(func() error {
			defer record.Release()
			return part.writer.Write(record)
		})
	}
	return nil
}

// fill writes a journal's rows to pending parts, and advances the state past them.
func (r *roller) fill(journal *journalReader) (err error) {
	r.journalRun, err = journal.run(r.lastRun())
	if err != nil {
		return err
	}
	r.journalKey = journalKey(r.journalRun.ID, r.number)
	r.tables = codecs.Written(r.journalRun)
	for _, table := range r.tables {
		r.missing = append(r.missing, slices.ContainsFunc(r.outputs, func(o Output) bool { return o.lacks(table.Name) }))
	}
	err = journal.each(r.add)
	r.state.Lost = r.state.Lost || journal.torn()
	for _, p := range r.partitions {
		err = cmp.Or(err, p.Flush(p.write), p.writing.Wait())
	}
	return err
}

func (r *roller) add(e entry) error {
	r.entries++
	if e.skipped > 0 {
		r.state.Lost = true
		r.log.Error("a stretch of the journal is damaged, and the frames in it are lost; all others are kept",
			"journal", r.home.journal(r.number), "offset", e.offset-e.skipped, "bytes", e.skipped)
	}
	position := r.advance(e.Frame)
	if r.replaced.supersede(e) {
		return nil
	}
	filed := filingTime(e.Frame, position)
	for i, table := range r.tables {
		rows := table.Rows(e.Frame)
		if rows == 0 && (!r.missing[i] || !e.Analysed()) {
			continue
		}
		r.missing[i] = false
		r.state.Labels = r.journalRun.Labels
		if rows > 0 && filed == 0 {
			held := holdingIn(r.state.Holdings, e.Stream)
			held.Rows[table.Name] += int64(rows)
			held.addJournals(r.journalKey)
		}
		if err := r.append(table, e.Frame, filed); err != nil {
			return err
		}
	}
	return nil
}

// advance moves a stream past a message, and marks a file as stale if it has lost entries.
func (r *roller) advance(f *codecs.Frame) codecs.Position {
	position := r.state.Streams[f.Stream]
	before := position
	position.Advance(f)
	switch {
	case filingTime(f, position) != 0:
		position.Stale = false
		if r.state.Lost && f.Seq > 0 && !follows(before, f) {
			r.log.Error("a camera's frames were lost from the journal",
				"stream", f.Name, "after_pts", before.PTS, "before_pts", position.PTS)
		}
	case r.state.Lost && !position.Stale && !follows(before, f):
		position.Stale = true
		r.log.Error("a file's frames were lost from the journal; it is analysed afresh when it is next an input",
			"stream", f.Name)
	}
	r.state.Streams[f.Stream] = position
	return position
}

// filingTime returns the time that decides the day of a message's parts, which is 0 for a file. A
// camera's mark may have no time of its own.
func filingTime(f *codecs.Frame, position codecs.Position) int64 {
	if f.Analysed() {
		return f.Time
	}
	latest := max(f.Time, position.Time)
	for _, window := range f.Windows() {
		latest = max(latest, window.Time)
	}
	for _, event := range f.Events {
		latest = max(latest, event.Time)
	}
	for _, track := range f.Tracks {
		latest = max(latest, track.Time)
	}
	for _, episode := range f.Episodes {
		latest = max(latest, episode.Time)
	}
	return latest
}

func (r *roller) append(table codecs.Table, f *codecs.Frame, filed int64) error {
	key := partitionKey{table.Name, filed / microsecondsADay}
	p := r.partitions[key]
	if p == nil {
		p = &partition{Batch: codecs.NewBatch(table, r.journalRun), firstDay: key.day}
		r.partitions[key] = p
		for i, o := range r.outputs {
			path := results.NewPart(o.Dir, table.Name, filed, r.journalRun.ID, r.number, o.Format)
			part, err := r.newPart(i, path, p.Schema())
			if err != nil {
				return err
			}
			p.parts = append(p.parts, part)
			r.pending = append(r.pending, part)
		}
	}
	p.Append(f)
	if p.Full() {
		return p.Flush(p.write)
	}
	return nil
}

// publish moves the parts into their tables' folders. A part that is there already stays: it came of
// this journal, which was then as long as now, or longer if this is a copy from a backup.
func (r *roller) publish() error {
	err := r.eachPart(func(p *part) error {
		_, err := os.Lstat(string(p.path))
		if errors.Is(err, os.ErrNotExist) {
			return p.publish()
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, p := range r.pending {
		r.recordSize(p.location, p.size)
	}
	return nil
}

func (r *roller) eachPart(do func(*part) error) error {
	var group errgroup.Group
	for _, p := range r.pending {
		group.Go(func() error { return do(p) })
	}
	return group.Wait()
}

func (r *roller) discard() {
	for _, p := range r.pending {
		p.discard()
	}
}
