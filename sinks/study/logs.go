package study

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// loadEvents reads every sheet of events.
func (s *Study) loadEvents() (tables []*table, err error) {
	paths, err := s.eventFiles()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		found, err := loadTables(path, eventRoles, 2, s.Columns)
		if err != nil {
			return nil, noHeader(err, "stimulus, onset, offset")
		}
		s.noteMapped(found)
		// A workbook may also have a tab of participants, say.
		timed := slices.DeleteFunc(slices.Clone(found), func(t *table) bool { return !t.has("onset") && !isPsychoPy(t.Header) })
		if len(timed) > 0 {
			found = timed
		}
		tables = append(tables, found...)
	}
	return tables, nil
}

// eventFiles lists the design's files of events, each once.
func (d Design) eventFiles() (paths []string, err error) {
	for _, given := range d.Events {
		found := []string{given}
		if info, err := os.Stat(given); err == nil && info.IsDir() {
			if found, err = sheetsIn(given); err != nil {
				return nil, err
			}
		} else if matches, _ := filepath.Glob(given); err != nil && matches != nil { // A bad pattern is a missing file.
			found = matches
		}
		for _, path := range found {
			if path = filepath.Clean(path); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// sheetsIn lists the sheets in and below a folder. Of a BIDS data set, it lists only the events.
func sheetsIn(folder string) ([]string, error) {
	var all, bids []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Excel leaves ~$NAME beside a workbook that is open.
		hidden := name != "." && (strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "~$"))
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case strings.HasSuffix(name, "_events.tsv"):
			bids = append(bids, filepath.Join(folder, name))
		case slices.Contains([]string{".csv", ".tsv", ".xlsx"}, strings.ToLower(path.Ext(name))):
			all = append(all, filepath.Join(folder, name))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", folder, err)
	case bids != nil:
		return bids, nil
	case all == nil:
		return nil, fmt.Errorf("%s holds no .csv, .tsv or .xlsx file", folder)
	}
	return all, nil
}

// ownersOf returns whom a sheet's rows are for unless they name someone. One sheet alone is everyone's. One of
// several, or one that is named as in BIDS, is for whoever its name tells.
func (r eventReader) ownersOf(t *table, several bool) ([]*participant, error) {
	told := entities(t.Path)
	owners, err := r.namedBy(t)
	namesItself := t.namesOwners()
	switch {
	case !several && told["sub"] == "":
		if len(owners) > 0 && len(owners) < len(r.everyone) && !namesItself {
			r.note("%s names no participant in its rows, so it holds for all", t.Name())
		}
		return r.everyone, nil
	case err != nil && (namesItself || !several && len(r.recordings) == 1):
		return r.everyone, nil
	case err != nil || namesItself:
		return owners, err
	}
	for _, p := range owners {
		if other := r.sheetOf[p]; other != "" {
			return nil, fmt.Errorf("%s and %s are both named after %s; leave one out, or join them", other, t.Name(), p.name)
		}
		r.sheetOf[p] = t.Name()
	}
	return owners, nil
}

// namedBy returns the participants whom a sheet is named after: by its BIDS entities, or else by its tab, its
// file or its folder.
func (r eventReader) namedBy(t *table) ([]*participant, error) {
	var found []*participant
	if told := entities(t.Path); told["sub"] != "" {
		found = slices.DeleteFunc(slices.Clone(r.everyone), func(p *participant) bool {
			own := entities(p.recording.name + "/" + p.name)
			for key, value := range told {
				if cmp.Or(own[key], value) != value {
					return true
				}
			}
			return own["sub"] == ""
		})
	}
	for _, text := range []string{t.Tab, stem(filepath.Base(t.Path)), filepath.Base(filepath.Dir(t.Path))} {
		if len(found) == 0 {
			found = r.mentionedIn(text)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: its name tells no participant or recording, such as %q; rename it, or give it a participant column",
			t.Name(), r.everyone[0].name)
	}
	if other := slices.IndexFunc(found, func(p *participant) bool { return p.recording != found[0].recording }); other >= 0 {
		return nil, fmt.Errorf("%s could be of %s or of %s; give it a recording column", t.Name(), found[0].recording.name, found[other].recording.name)
	}
	return found, nil
}

// mentionedIn returns the participants whose own name, or whose recording's, is in a text. The longest name counts.
func (r eventReader) mentionedIn(text string) (found []*participant) {
	longest := 0
	for _, p := range r.everyone {
		length := 0
		for _, name := range []string{p.name, stem(path.Base(p.recording.name))} {
			if mentions(text, name) {
				length = max(length, len(words(name)))
			}
		}
		if length > longest {
			longest, found = length, nil
		}
		if length > 0 && length == longest {
			found = append(found, p)
		}
	}
	return found
}
