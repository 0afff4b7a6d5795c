package study

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"mien/codecs/sheet"
)

// role is what a column of a sheet can stand for.
type role struct {
	name string
	// spellings are the headers that mean it, besides its name.
	spellings string
	// ranked is set if a sheet may have several of them, of which the first here counts.
	ranked bool
	// timed is set if a unit may follow the header.
	timed bool
	// hints are words that make an unknown header look like the role's.
	hints string
}

const participantSpellings = "participant id|participant name|participant code|participant number|participant no|participant nr|" +
	"subject|subject id|subject code|subject number|subject no|subject nr|subj|subj id|sub|sub id|pid|pp|ppt|respondent|respondent id"

var (
	participantRole = role{name: "participant", spellings: participantSpellings, hints: "participant|subject|subj|respondent"}
	recordingRole   = role{
		name:      "recording",
		spellings: "recording name|recording file|recording id|stream|file|file name|video|video file|video name|video file name|camera",
		hints:     "recording",
	}
)

// or returns the role with further spellings, which count only where the sheet has none of the others.
func (r role) or(spellings string) []role {
	weaker := r
	weaker.spellings = spellings
	return []role{r, weaker}
}

// Roles lists the names that Design.Columns can map.
func Roles() []string {
	var all []string
	for _, r := range slices.Concat(eventRoles, participantRoles) {
		if !slices.Contains(all, r.name) {
			all = append(all, r.name)
		}
	}
	return all
}

var (
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
	// joinedMilliseconds is the unit with nothing before it to set it apart, as in ONSETMS.
	joinedMilliseconds = regexp.MustCompile(`(set|start|end|stop|time|begin|duration|dur|length)(in)?(ms|msecs?|millis|milliseconds)$`)
	punctuation        = regexp.MustCompile(`[\s_.:#*()\[\]/-]`)
	unitSuffix         = regexp.MustCompile(`^(?:in)?(?:(ms|msec|msecs|millis|milliseconds)|s|sec|secs|seconds)$`)
)

// spelling returns what is left of a header without its case and punctuation.
func spelling(header string) string { return punctuation.ReplaceAllString(sheet.Key(header), "") }

// rank returns the place of a header among the role's spellings, which is 0 for its name, or else -1.
func (r role) rank(header string) int {
	header = spelling(header)
	return slices.IndexFunc(strings.Split(r.name+"|"+r.spellings, "|"), func(known string) bool {
		rest, found := strings.CutPrefix(header, strings.ReplaceAll(known, " ", ""))
		return found && (rest == "" || r.timed && unitSuffix.MatchString(rest))
	})
}

// unhumped parts the words of a header such as onsetMs.
func unhumped(header string) string { return camelHump.ReplaceAllString(header, "$1 $2") }

// unitOf returns the seconds of the unit that a header ends in, or 0.
func unitOf(header string) float64 {
	parts := words(unhumped(header))
	if len(parts) == 0 {
		return 0
	}
	last := parts[len(parts)-1]
	switch unit := unitSuffix.FindStringSubmatch(last); {
	case unit != nil && unit[1] != "", joinedMilliseconds.MatchString(last):
		return 0.001
	case unit != nil:
		return 1
	}
	return 0
}

// table is a sheet whose columns have their roles.
type table struct {
	sheet.Table
	// places has the column of each role that has one.
	places map[string]int
	// settled has the roles that the user has mapped, to a column or to none.
	settled map[string]bool
}

// loadTables reads the sheets in a file. The header is the first row that names so many of the roles.
func loadTables(path string, roles []role, least int, mapped map[string]string) ([]*table, error) {
	sheets, err := sheet.Load(path, func(cells []string) bool {
		if strings.Contains(cells[0], "\t") { // The row is parted by another separator.
			return false
		}
		named := map[string]bool{}
		for _, r := range roles {
			names := func(cell string) bool { return r.rank(cell) >= 0 || sameHeader(cell, mapped[r.name]) }
			if slices.ContainsFunc(cells, names) {
				named[r.name] = true
			}
		}
		return len(named) >= least || isPsychoPy(cells)
	})
	if err != nil {
		return nil, err
	}
	var tables []*table
	for _, s := range sheets {
		t := &table{Table: s, places: map[string]int{}, settled: map[string]bool{}}
		if err := t.assign(roles, mapped); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name(), err)
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func sameHeader(a, b string) bool { return spelling(a) != "" && spelling(a) == spelling(b) }

// column returns the place of the column with a header, or -1.
func (t *table) column(header string) int {
	if exact := slices.Index(t.Header, header); exact >= 0 && header != "" {
		return exact
	}
	return slices.IndexFunc(t.Header, func(h string) bool { return sameHeader(h, header) })
}

// assign gives each role its column: the one that the user has mapped, or else the one with a known header.
// A mapping that names a column which this sheet lacks may be meant for another sheet.
func (t *table) assign(roles []role, mapped map[string]string) error {
	for _, r := range roles {
		header, given := mapped[r.name]
		place := t.column(header)
		t.settled[r.name] = place >= 0 || given && header == ""
		if place >= 0 {
			t.places[r.name] = place
		}
	}
	for _, r := range roles {
		if t.settled[r.name] || t.has(r.name) {
			continue
		}
		found := slices.DeleteFunc(t.free(), func(i int) bool { return r.rank(t.Header[i]) < 0 })
		slices.SortStableFunc(found, func(a, b int) int { return r.rank(t.Header[a]) - r.rank(t.Header[b]) })
		if len(found) > 1 {
			first, second := t.Header[found[0]], t.Header[found[1]]
			if r.rank(first) == r.rank(second) || r.rank(first) > 0 && !r.ranked {
				return fmt.Errorf("two columns could be the %s, %q and %q; rename one, or choose with --column %s=HEADER",
					r.name, first, second, r.name)
			}
		}
		if len(found) > 0 {
			t.places[r.name] = found[0]
		}
	}
	return nil
}

func (t *table) has(role string) bool {
	_, found := t.places[role]
	return found
}

// free returns the places of the columns that have a header and no role.
func (t *table) free() (places []int) {
	taken := slices.Collect(maps.Values(t.places))
	for i, header := range t.Header {
		if header != "" && !slices.Contains(taken, i) {
			places = append(places, i)
		}
	}
	return places
}

// cell returns a row's cell for a role, which is empty if the sheet has no such column.
func (t *table) cell(row sheet.Row, role string) string {
	if !t.has(role) {
		return ""
	}
	return row.Cells[t.places[role]]
}

// isMissing knows how BIDS, PsychoPy, R and pandas write that there is no value.
func isMissing(cell string) bool {
	return slices.Contains([]string{"", "n/a", "none", "na", "nan"}, strings.ToLower(cell))
}

// seconds reads a row's time for a role. unit is that of a column whose header has none.
func (t *table) seconds(row sheet.Row, role string, unit float64) (float64, error) {
	place := t.places[role]
	if own := unitOf(t.Header[place]); own != 0 {
		unit = own
	}
	return row.Seconds(place, unit)
}

// refuseLookalikes refuses a column with no role if it may be meant for a role that has no column, since to
// pass over it would change the results. holds reports whether a cell is a value of the role.
func (t *table) refuseLookalikes(r role, holds func(cell string) bool) error {
	if t.has(r.name) || t.settled[r.name] {
		return nil
	}
	for _, place := range t.free() {
		header := t.Header[place]
		hinted := slices.ContainsFunc(strings.Split(r.hints, "|"), func(hint string) bool { return mentions(unhumped(header), hint) })
		held := 0
		for _, row := range t.Rows {
			if holds(row.Cells[place]) {
				held++
			}
		}
		if hinted || 2*held > len(t.Rows) {
			return fmt.Errorf(`%[1]s: the column %[2]q may name each row's %[3]s; if it does, add --column "%[3]s=%[2]s", `+
				"and otherwise --column %[3]s=", t.Name(), header, r.name)
		}
	}
	return nil
}

// each calls do for every row, and says where it failed.
func (t *table) each(do func(sheet.Row) error) error {
	if len(t.Rows) == 0 {
		return fmt.Errorf("%s has no rows", t.Name())
	}
	for _, row := range t.Rows {
		if err := do(row); err != nil {
			return fmt.Errorf("%s:%d: %w", t.Name(), row.Line, err)
		}
	}
	return nil
}

// lacks returns the error for a role that has no column.
func (t *table) lacks(role string) error {
	const listed = 30
	headers := slices.DeleteFunc(slices.Clone(t.Header), func(header string) bool { return header == "" })
	return fmt.Errorf("%s: no column is known as the %s; name it with --column %s=HEADER, among %q",
		t.Name(), role, role, headers[:min(len(headers), listed)])
}

// noHeader adds the remedy to sheet.ErrNoHeader.
func noHeader(err error, needed string) error {
	if errors.Is(err, sheet.ErrNoHeader) {
		return fmt.Errorf("%w %s; add that header, or name the sheet's own with --column ROLE=HEADER", err, needed)
	}
	return err
}

// extras are the cells of columns with no role, by the sheet.Key of their header. They are carried through to the result.
type extras map[string]string

// carrier collects the headers of the extras of some sheets, in order.
type carrier struct {
	headers []string
	known   map[string]bool
}

// reader returns a function that gives the extras of a sheet's row. A column counts once it has a value.
func (c *carrier) reader(t *table) (func(sheet.Row) extras, error) {
	keys := map[int]string{}
	for _, place := range t.free() {
		if !slices.ContainsFunc(t.Rows, func(row sheet.Row) bool { return row.Cells[place] != "" }) {
			continue
		}
		key := sheet.Key(t.Header[place])
		if slices.Contains(slices.Collect(maps.Values(keys)), key) {
			return nil, fmt.Errorf("%s: two columns are named %q", t.Name(), t.Header[place])
		}
		keys[place] = key
		if !c.known[key] {
			c.known[key] = true
			c.headers = append(c.headers, t.Header[place])
		}
	}
	return func(row sheet.Row) extras {
		cells := extras{}
		for place, key := range keys {
			if cell := row.Cells[place]; cell != "" && cell != "n/a" {
				cells[key] = cell
			}
		}
		return cells
	}, nil
}
