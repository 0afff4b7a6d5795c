package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"mien/codecs"
	"mien/codecs/video"
	"mien/internal/setting"
	"mien/stages"
	"mien/stages/decode"
	"mien/topology/delivery"
	"mien/topology/spec"
)

var (
	errOtherOrigin = errors.New("the output folder has rows under this name from another file, model or settings; " +
		"choose another folder, or add --again to replace those rows")
	errPipeUsed = errors.New("what a pipe gave cannot be read again, and the output folder has begun a stream " +
		"under this name; choose another folder, or add --again to replace its rows")
)

// input is a file that is about to be read. It decides what becomes of the rows that are stored of it.
type input struct {
	name, path string
	// pipe is set if it cannot be read twice.
	pipe bool
	// origin is nil if the file cannot be read, and unreadable then says why.
	origin     *codecs.Origin
	unreadable error
	// again is set if the user wants the stored rows replaced.
	again bool
	// format1 returns the identity that format 1 would have stored for it.
	format1 func() string
	// decodes fails if the file has no frame, and so nothing to put in the place of stored rows.
	decodes func() error
}

func (in *Ingest) identify(ctx context.Context, source spec.Source) *input {
	file := &input{name: source.Name, path: source.RealPath(), again: in.Again}
	file.format1 = func() string { return in.format1Identity(source) }
	file.decodes = func() error {
		frame, err := decode.OneFrame(ctx, source.URL, 0)
		if err == nil {
			frame.DropPicture()
		}
		return err
	}
	origin := codecs.Origin{Settings: in.settingsDigest(source), Method: stages.Method}
	info, err := os.Stat(source.URL)
	file.pipe = source.URL == video.Stdin || err == nil && !info.Mode().IsRegular()
	if !file.pipe {
		if origin.Content, err = decode.ContentOf(source.URL); err != nil {
			file.unreadable = withoutPath(err)
			return file
		}
	}
	file.origin = &origin
	return file
}

func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// settingsDigest sums up all that a user chose and that changes a source's rows.
func (in *Ingest) settingsDigest(source spec.Source) string {
	chosen := setting.Chosen(append(setting.RowValues(&source), in.Spec.RowValues()...)...)
	chosen["model"] = in.Plan.Model.Digest
	chosen["duration"] = in.Duration.String()
	return setting.Digest(chosen)
}

// query asks for the file's stored rows, and with anyName also under another spelling of its path.
func (f *input) query(anyName bool) delivery.Query {
	query := delivery.Query{Name: f.name}
	if anyName && !f.pipe {
		query.Path = f.path
		if f.origin != nil {
			query.Digest = f.origin.Content.Digest
		}
	}
	return query
}

// find returns the stored position that is the file's, or a zero one.
func (f *input) find(stored delivery.Stored) codecs.Position {
	switch moved := stored.ByDigest; {
	case stored.ByName.Name != "" && stored.ByName.Path == f.path:
		return stored.ByName
	case stored.ByPath.Next > 0:
		return stored.ByPath
	case stored.ByName.Next == 0 && moved.End.Final() && !exists(moved.Path):
		return moved
	}
	return stored.ByName
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// admit is the file's delivery.Stream.Admit.
func (f *input) admit(stored delivery.Stored, begun bool) (delivery.Admission, error) {
	position := f.find(stored)
	afresh, err := f.afresh(position, begun)
	if afresh && err == nil && !f.pipe {
		err = f.decodes()
	}
	return delivery.Admission{After: position, Start: codecs.Start{Path: f.path, Origin: f.origin, Afresh: afresh}}, err
}

// afresh decides whether the stored rows are replaced or carried on. It fails if they may be neither.
func (f *input) afresh(stored codecs.Position, begun bool) (bool, error) {
	again := f.again && !begun
	switch {
	case f.pipe && (begun || stored.Next > 0 && !again):
		return false, errPipeUsed
	case stored.Next == 0 && !stored.Stale:
		return false, nil
	case f.origin == nil && stored.End.Final() && !stored.Stale && !again:
		return false, nil // A recording may be put away once it is analysed.
	case f.origin == nil:
		return false, f.unreadable
	case again:
		return true, nil
	case stored.Origin == nil:
		return f.afreshAfterFormat1(stored)
	case stored.Origin.Settings != f.origin.Settings:
		return false, errOtherOrigin
	case stored.Origin.Content == f.origin.Content:
		// Reading a half-done file again must give the very rows that are stored.
		return stored.Stale || !stored.End.Final() && stored.Origin.Method != f.origin.Method, nil
	case stored.Origin.Content.GrewInto(f.path):
		return true, nil
	}
	return false, errOtherOrigin
}

// afreshAfterFormat1 is afresh for rows of which no origin is stored. Format 1 closed a stopped file's
// episodes and gave it new track ids when it went on, so only a finished file's rows are kept.
func (f *input) afreshAfterFormat1(stored codecs.Position) (bool, error) {
	unrecorded := stored.Identity == "" && stored.Stale && stored.Time == 0
	if !unrecorded && stored.Identity != f.format1() {
		return false, errOtherOrigin
	}
	return stored.Stale || !stored.End.Final(), nil
}
