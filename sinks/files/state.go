package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"mien/codecs"
	"mien/sinks/format"
	"mien/sinks/results"
)

// The formats of the state. Format 1 has no Run, Holdings or Parts, and stays so until it is checked.
const (
	stateFormat1 = 1
	stateFormat  = 2
)

var errStateDamaged = errors.New("the state is damaged")

// state is what the part files hold, as of the last roll. It is stored as JSON.
type state struct {
	Format int `json:"format"`
	// Run, Type and Settings are those of the last run.
	Run      storedRun         `json:"run"`
	Type     format.Format     `json:"type"`
	Settings map[string]string `json:"settings"`
	// Rolled is the number of the last journal that is wholly in part files.
	Rolled int `json:"rolled"`
	// CheckFrom is 0 while the parts are as the state says. Else they are still to be checked: all those
	// of files, and those of cameras from the journal with this number on.
	CheckFrom int `json:"check_from,omitempty"`
	// Lost is set if entries are missing from the journals, so that a stream's next entry may not follow.
	Lost    bool                             `json:"lost,omitempty"`
	Labels  []string                         `json:"labels"`
	Streams map[codecs.Token]codecs.Position `json:"streams"`
	// Holdings has the streams that are files or pipes.
	Holdings map[codecs.Token]*holding `json:"holdings"`
	// Parts has the size of each undated part by its partKey, for each output.
	Parts []map[string]int64 `json:"parts"`
}

// storedRun is a codecs.Run, which stands in for a journal's first entry if that is damaged.
type storedRun struct {
	ID          string            `json:"id"`
	Labels      []string          `json:"labels"`
	Models      map[string]string `json:"models"`
	Descriptors []string          `json:"descriptors"`
}

// holding is what the undated parts hold of a stream.
type holding struct {
	// Rows counts them for each table that has any.
	Rows map[string]int64 `json:"rows"`
	// Journals has, in sorted order, the journalKey of each part with such rows.
	Journals []string `json:"journals"`
}

func newHolding() *holding { return &holding{Rows: map[string]int64{}} }

// holdingIn returns the holding at a key, which it adds if there is none.
func holdingIn[Key comparable](holdings map[Key]*holding, key Key) *holding {
	if holdings[key] == nil {
		holdings[key] = newHolding()
	}
	return holdings[key]
}

func (h *holding) addJournals(journals ...string) {
	for _, journal := range journals {
		at, found := slices.BinarySearch(h.Journals, journal)
		if !found {
			h.Journals = slices.Insert(h.Journals, at, journal)
		}
	}
}

func (h *holding) equal(other *holding) bool {
	return maps.Equal(h.Rows, other.Rows) && slices.Equal(h.Journals, other.Journals)
}

// journalKey tells a journal from those that had its number before the folder was overwritten.
func journalKey(run string, number int) string { return fmt.Sprintf("%s-%06d", run, number) }

func partKey(part results.Part) string { return part.Table() + "/" + filepath.Base(string(part)) }

// newState returns that of folders with no parts.
func newState(outputs int) state {
	s := state{
		Format:   stateFormat,
		Streams:  map[codecs.Token]codecs.Position{},
		Holdings: map[codecs.Token]*holding{},
	}
	for range outputs {
		s.Parts = append(s.Parts, map[string]int64{})
	}
	return s
}

// readState returns a state that knows of no output if there is none at path, and with errStateDamaged.
func readState(path string) (state, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return newState(0), nil
	} else if err != nil {
		return state{}, err
	}
	s := newState(0)
	s.Format = 0
	err = json.Unmarshal(data, &s)
	if s.Format > stateFormat {
		return state{}, fmt.Errorf("%s has format %d, and this Mien reads up to format %d", path, s.Format, stateFormat)
	}
	if err != nil || !s.sound() {
		return newState(0), errStateDamaged
	}
	return s, nil
}

// sound reports whether the state has all that is written to without a check.
func (s *state) sound() bool {
	for _, h := range s.Holdings {
		if h == nil || h.Rows == nil {
			return false
		}
	}
	unsized := slices.ContainsFunc(s.Parts, func(sizes map[string]int64) bool { return sizes == nil })
	return s.Format >= stateFormat1 && s.Streams != nil && s.Holdings != nil && !unsized
}

// covers reports whether a run's journal with this number is rolled, as far as the state knows.
func (s *state) covers(run string, number int) bool {
	return number <= s.Rolled && (s.Run.ID == "" || run <= s.Run.ID)
}

// distrust has the parts checked: all those of files, and those of cameras from this journal on.
func (s *state) distrust(from int) {
	if s.CheckFrom == 0 || from < s.CheckFrom {
		s.CheckFrom = max(from, 1)
	}
}

// writeJSON replaces a file whole, by way of the folder scratch.
func writeJSON(path string, value any, scratch string) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, append(data, '\n'), 0o666, renameio.WithTempDir(scratch)); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func advance(streams map[codecs.Token]codecs.Position, f *codecs.Frame) {
	position := streams[f.Stream]
	position.Advance(f)
	streams[f.Stream] = position
}
