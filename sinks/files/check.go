package files

import (
	"errors"
	"maps"
	"os"
	"slices"

	"mien/codecs"
	"mien/sinks/results"
)

// compareParts distrusts the state unless the parts have the names and sizes that it recorded. It opens none.
func (s *store) compareParts() error {
	if s.state.Format == stateFormat1 || len(s.state.Parts) < len(s.outputs) {
		s.state.distrust(s.state.Rolled + 1)
	}
	recorded := newState(len(s.outputs)).Parts
	copy(recorded, s.state.Parts)
	s.state.Parts = recorded
	for i, o := range s.outputs {
		parts, err := results.Parts(o.Dir, "")
		if err != nil {
			return err
		}
		for _, part := range parts {
			if !s.state.covers(part.Run(), part.Journal()) {
				s.state.distrust(part.Journal())
			}
		}
		sizes, err := undatedSizes(parts)
		if err != nil {
			return err
		}
		if !maps.Equal(sizes, recorded[i]) {
			s.state.distrust(s.state.Rolled + 1)
		}
	}
	return nil
}

func undatedSizes(parts []results.Part) (map[string]int64, error) {
	sizes := map[string]int64{}
	for _, part := range parts {
		if dated(part) {
			continue
		}
		info, err := os.Stat(string(part))
		if err != nil {
			return nil, err
		}
		sizes[partKey(part)] = info.Size()
	}
	return sizes, nil
}

// check reads the parts if the state is in doubt, and makes the state true to them.
func (s *store) check() error {
	if s.state.CheckFrom == 0 {
		return nil
	}
	var surveys []*survey
	for i := range s.outputs {
		found, err := s.survey(i)
		if err != nil {
			return err
		}
		surveys = append(surveys, found)
	}
	s.catchUp(surveys)
	s.markStale(surveys)
	s.state.Format = stateFormat
	if err := s.save(); err != nil { // Format 1 is judged by the tables that are missing, so this comes first.
		return err
	}
	for i := range s.outputs {
		if err := s.recordParts(i); err != nil {
			return err
		}
	}
	s.state.CheckFrom = 0
	return nil
}

// catchUp adds the streams that only the parts know, and moves each camera past its stored rows.
func (s *store) catchUp(surveys []*survey) {
	tokens := s.tokensByName()
	for _, found := range surveys {
		s.state.Rolled = max(s.state.Rolled, found.lastJournal)
		for name, rows := range found.streams {
			if tokens[name] == nil {
				token := codecs.TokenOf(rows.name)
				tokens[name] = []codecs.Token{token}
				position := rows.after(codecs.Position{Name: rows.name, Last: codecs.Envelope{Stream: token}})
				position.Stale = position.Time == 0 // Nothing tells whether the file's rows are whole.
				s.state.Streams[token] = position
				continue
			}
			for _, token := range tokens[name] {
				position := s.state.Streams[token]
				if rows.time != 0 && rows.aheadOf(position) {
					s.state.Streams[token] = rows.after(position)
				}
			}
		}
	}
}

// tokensByName returns the streams that have each plainName. There are several only if names are not UTF-8.
func (s *store) tokensByName() map[string][]codecs.Token {
	tokens := map[string][]codecs.Token{}
	for token, position := range s.state.Streams {
		name := plainName(position.Name)
		tokens[name] = append(tokens[name], token)
	}
	return tokens
}

// markStale marks the files whose rows are not as recorded in every output, and notes where their rows are.
func (s *store) markStale(surveys []*survey) {
	var stale []string
	for name, tokens := range s.tokensByName() {
		if s.state.Streams[tokens[0]].Time != 0 {
			continue
		}
		found := make([]*streamRows, len(surveys))
		for i, survey := range surveys {
			found[i] = survey.rowsOf(name)
		}
		whole := true
		if s.state.Format == stateFormat1 {
			whole = s.adopt(tokens, surveys[0], found[0])
		}
		recorded := s.holdingOf(tokens)
		for _, rows := range found {
			whole = whole && rows.equal(recorded)
		}
		if whole {
			continue
		}
		for _, token := range tokens {
			position := s.state.Streams[token]
			position.Stale = true
			s.state.Streams[token] = position
			for _, rows := range found {
				holdingIn(s.state.Holdings, token).addJournals(rows.Journals...)
			}
		}
		stale = append(stale, name)
	}
	if len(stale) > 0 {
		slices.Sort(stale)
		s.log.Warn("the tables do not hold the stored rows of some files; each is analysed afresh when it is next an input",
			"files", len(stale), "first", stale[0])
	}
}

// holdingOf sums the holdings of some streams.
func (s *store) holdingOf(tokens []codecs.Token) *holding {
	sum := newHolding()
	for _, token := range tokens {
		if held := s.state.Holdings[token]; held != nil {
			sum.addJournals(held.Journals...)
			for table, rows := range held.Rows {
				sum.Rows[table] += rows
			}
		}
	}
	return sum
}

// recordParts notes an output's undated parts in the state. If it has any, each table that was deleted
// gets a part with no rows, which tells its schema.
func (s *store) recordParts(output int) error {
	o := s.outputs[output]
	parts, err := results.Parts(o.Dir, "")
	if err != nil {
		return err
	}
	sizes, err := undatedSizes(parts)
	if err != nil {
		return err
	}
	s.state.Parts[output] = sizes
	for _, table := range codecs.Written(s.run) {
		if len(sizes) > 0 && o.lacks(table.Name) {
			err = errors.Join(err, s.writeSchema(output, table))
		}
	}
	return err
}

func (s *store) writeSchema(output int, table codecs.Table) error {
	o := s.outputs[output]
	path := results.NewPart(o.Dir, table.Name, 0, s.run.ID, s.state.Rolled, o.Format)
	p, err := s.newPart(output, path, table.Schema(s.run))
	if err != nil {
		return err
	}
	defer p.discard()
	if err := p.finish(); err != nil {
		return err
	}
	s.recordSize(p.location, p.size)
	return p.publish()
}
