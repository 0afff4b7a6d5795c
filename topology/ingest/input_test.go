package ingest

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/topology/delivery"
)

func TestWhatBecomesOfStoredRows(t *testing.T) {
	path := kit.Write(t, filepath.Join(t.TempDir(), "a"), "header, frames")
	short, err := codecs.ContentOf(path)
	require.NoError(t, err)
	content, err := codecs.ContentOf(kit.Write(t, path, "HEADER, frames, more frames"))
	require.NoError(t, err)

	origin := codecs.Origin{Content: content, Settings: "usual", Method: "2"}
	complete := &codecs.Outcome{Status: codecs.Complete}
	noFrame := errors.New("no frame")
	type change func(*input, *codecs.Position)
	finished := func(_ *input, p *codecs.Position) { p.End = complete }
	stale := func(_ *input, p *codecs.Position) { p.Stale = true }
	again := func(f *input, _ *codecs.Position) { f.again = true }
	gone := func(f *input, _ *codecs.Position) { f.origin = nil }
	olderMethod := func(_ *input, p *codecs.Position) { p.Origin.Method = "1" }
	otherFile := func(_ *input, p *codecs.Position) { p.Origin.Content = codecs.Content{Size: 14, Tail: "other"} }
	format1 := func(_ *input, p *codecs.Position) {
		p.Origin = nil
		p.Identity = "format 1"
	}
	for name, c := range map[string]struct {
		changes []change
		afresh  bool
		err     error
	}{
		"half done":                     {},
		"finished":                      {changes: []change{finished}},
		"finished, and put away":        {changes: []change{finished, gone}},
		"half done, and put away":       {changes: []change{gone}, err: fs.ErrNotExist},
		"finished by an older method":   {changes: []change{finished, olderMethod}},
		"half done by an older method":  {changes: []change{olderMethod}, afresh: true},
		"finished in format 1":          {changes: []change{finished, format1}},
		"half done in format 1":         {changes: []change{format1}, afresh: true},
		"finished, with a part deleted": {changes: []change{finished, stale}, afresh: true},
		"another file":                  {changes: []change{finished, otherFile}, err: errOtherOrigin},
		"another file, a part deleted":  {changes: []change{finished, otherFile, stale}, err: errOtherOrigin},
		"another file, again":           {changes: []change{finished, otherFile, again}, afresh: true},
		"another file in format 1": {
			changes: []change{format1, func(_ *input, p *codecs.Position) { p.Identity = "other" }}, err: errOtherOrigin,
		},
		"other settings": {changes: []change{func(_ *input, p *codecs.Position) { p.Origin.Settings = "other" }}, err: errOtherOrigin},
		"grown":          {changes: []change{finished, func(_ *input, p *codecs.Position) { p.Origin.Content = short }}, afresh: true},
		"a pipe":         {changes: []change{func(f *input, _ *codecs.Position) { f.pipe = true }}, err: errPipeUsed},
		"again, with nothing to put in their place": {
			changes: []change{again, func(f *input, _ *codecs.Position) { f.decodes = func() error { return noFrame } }}, err: noFrame,
		},
	} {
		file := &input{name: "a", path: path, origin: new(origin), unreadable: fs.ErrNotExist}
		file.format1 = func() string { return "format 1" }
		file.decodes = func() error { return nil }
		stored := codecs.Position{Name: "a", Path: path, Next: 10, Origin: new(origin)}
		for _, change := range c.changes {
			change(file, &stored)
		}
		admission, err := file.admit(delivery.Stored{ByName: stored}, false)
		require.ErrorIs(t, err, c.err, name)
		require.True(t, err != nil || admission.Start.Afresh == c.afresh, name)
	}
}

func TestAgainReplacesRowsOnlyInTheFirstEpoch(t *testing.T) {
	file := &input{origin: &codecs.Origin{}, again: true}
	afresh, err := file.afresh(codecs.Position{Next: 10, Origin: file.origin}, true)
	require.NoError(t, err)
	require.False(t, afresh)
}
