// Package codecs holds what passes between the stages, how it is encoded, and the tables that it
// becomes. The numbers in its CBOR tags are stored in journals: add new ones, and never reuse one.
package codecs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"
)

// Sizes of a frame's contents.
const (
	MeshPoints     = 468
	LandmarkPoints = 68
	// MaxFaces is the most faces that a frame may hold.
	MaxFaces = 256
)

// LongestHidden is the seconds for which a hidden face keeps its track.
const LongestHidden = 2

// Token stands for a stream's name in subjects and keys, where the name itself could not be used.
type Token string

// TokenOf returns the token of the stream with this name.
func TokenOf(name string) Token {
	sum := sha256.Sum256([]byte(name))
	return Token(hex.EncodeToString(sum[:12]))
}

// Envelope gives a frame its place in a stream.
type Envelope struct {
	// Run identifies a run, and sorts by its start.
	Run    string `cbor:"1,keyasint" json:"run"`
	Stream Token  `cbor:"2,keyasint" json:"stream"`
	// Epoch rises whenever the stream starts again, and so whenever its state is lost.
	Epoch int64 `cbor:"3,keyasint,omitempty" json:"epoch"`
	// Seq counts an epoch's frames from 1, with no gap. 0 marks the epoch's start in a journal.
	Seq int64 `cbor:"4,keyasint,omitempty" json:"seq"`
}

// CompareEpoch is negative if e is of an older epoch of its stream than other, and positive if of a newer.
func (e Envelope) CompareEpoch(other Envelope) int {
	return cmp.Or(cmp.Compare(e.Run, other.Run), cmp.Compare(e.Epoch, other.Epoch))
}

// Frame is a frame of a stream, with all that the stages have found out about it so far. One
// goroutine owns it at a time; sending it hands it on.
type Frame struct {
	Envelope
	// Name is the stream's.
	Name string `cbor:"5,keyasint"`
	// Index counts the source's frames from 0, analysed or not.
	Index int64 `cbor:"6,keyasint,omitempty"`
	// PTS is seconds from the stream's first frame.
	PTS float64 `cbor:"7,keyasint,omitempty"`
	// Time is when a camera's frame arrived, in microseconds since 1970, and 0 for a file.
	Time int64 `cbor:"8,keyasint,omitempty"`
	// Width and Height are those of the upright frame.
	Width  int    `cbor:"9,keyasint,omitempty"`
	Height int    `cbor:"10,keyasint,omitempty"`
	Faces  []Face `cbor:"11,keyasint,omitempty"`
	// Failure says why the frame could not be analysed. It then has no faces.
	Failure string `cbor:"12,keyasint,omitempty"`
	// End is set on an epoch's last message, which is no frame of the source.
	End *Outcome `cbor:"13,keyasint,omitempty"`
	// Part is set where this is only some of a crowded frame.
	Part *Part `cbor:"14,keyasint,omitempty"`
	// Identity is what journals of format 1 have in place of Start: one digest of a file and its settings.
	Identity string `cbor:"15,keyasint,omitempty"`
	// FOV is the camera's field of view along the frame's long side, in degrees.
	FOV float64 `cbor:"16,keyasint,omitempty"`
	// Tracks, Episodes and Window are those that this frame, or the epoch's end, has closed.
	Tracks   []Track   `cbor:"24,keyasint,omitempty"`
	Episodes []Episode `cbor:"17,keyasint,omitempty"`
	Window   *Window   `cbor:"18,keyasint,omitempty"`
	// ZoneWindows, Visits and Events are likewise closed by it. Window is that of the whole view.
	ZoneWindows []Window `cbor:"30,keyasint,omitempty"`
	Visits      []Visit  `cbor:"31,keyasint,omitempty"`
	Events      []Event  `cbor:"32,keyasint,omitempty"`
	// Zones names the source's areas, in order. It goes from detect to temporal.
	Zones []string `cbor:"33,keyasint,omitempty"`
	// Presence has the whole view and each zone. A camera's frames carry it once a second, and with each event.
	Presence []Presence `cbor:"34,keyasint,omitempty"`
	// Down marks a message that stands for no frame. It only tells the time, while a camera sends none.
	Down bool `cbor:"35,keyasint,omitempty"`
	// Withheld is set where the faces were taken out, to let out only aggregates.
	Withheld bool `cbor:"19,keyasint,omitempty"`
	// Start is set on the mark of an epoch's start.
	Start *Start `cbor:"20,keyasint,omitempty"`
	// Replayed is set on a file's frame whose rows are stored already. The stages read it again to get
	// their state back, and the sinks note only its envelope.
	Replayed bool `cbor:"21,keyasint,omitempty"`
	// Unfinished goes with a live frame, for the sinks to store if the epoch is cut off there.
	Unfinished *Unfinished `cbor:"22,keyasint,omitempty"`
	// Live is set where the source cannot be read again: a camera or a pipe.
	Live bool `cbor:"23,keyasint,omitempty"`

	// Picture goes from decode to detect, which releases it.
	Picture *Picture `cbor:"-"`
}

// Part says that a frame stands for Count of the Total faces of its source frame, from the First.
type Part struct {
	_                   struct{} `cbor:",toarray"`
	First, Count, Total int
}

// Analysed reports whether f is a new frame of the source: not a replayed one, nor the mark of an
// epoch's start or end, or of a camera that is down.
func (f *Frame) Analysed() bool { return f.Seq > 0 && f.End == nil && !f.Replayed && !f.Down }

// HasRows reports whether f gives any table a row, or tells of a presence.
func (f *Frame) HasRows() bool {
	return f.Analysed() || f.Tracks != nil || f.Episodes != nil || f.Window != nil ||
		f.ZoneWindows != nil || f.Visits != nil || f.Events != nil || f.Presence != nil
}

// Windows returns those of the whole view and of the zones.
func (f *Frame) Windows() []Window {
	if f.Window == nil {
		return f.ZoneWindows
	}
	return append([]Window{*f.Window}, f.ZoneWindows...)
}

// Finish gives the mark of an epoch's end the rows that were still open.
func (f *Frame) Finish(rows *Unfinished) {
	f.Tracks = rows.Tracks
	f.Episodes = rows.Episodes
	f.Window = rows.Window
	f.ZoneWindows = rows.ZoneWindows
	f.Visits = rows.Visits
	f.Events = rows.Events
}

// Arrival returns Time as a time.
func (f *Frame) Arrival() time.Time { return time.UnixMicro(f.Time).UTC() }

// Fail marks the frame as one that could not be analysed. It still travels to the sinks.
func (f *Frame) Fail(cause error) { f.Failure, f.Faces = cause.Error(), nil }

// DropPicture releases the frame's pixels, if it has any.
func (f *Frame) DropPicture() {
	if f.Picture != nil {
		f.Picture.Release()
		f.Picture = nil
	}
}

// EachFace calls do for every face of the frames. An error fails that face's frame.
func EachFace(frames []*Frame, do func(*Face) error) {
	for _, f := range frames {
		for i := range f.Faces {
			if err := do(&f.Faces[i]); err != nil {
				f.Fail(err)
				break
			}
		}
	}
}

// Status says how an input ended.
type Status string

// The ways to end. Only an Interrupted or Failed input is taken up again by a later run.
const (
	Complete    Status = "complete"
	Damaged     Status = "damaged"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// Outcome is the end of an input, with the cause of any fault, or of any doubt about a complete one.
type Outcome struct {
	Status Status `cbor:"1,keyasint" json:"status"`
	Cause  string `cbor:"2,keyasint,omitempty" json:"cause,omitempty"`
}

// Final reports whether o is set, and leaves nothing of its input to analyse.
func (o *Outcome) Final() bool { return o != nil && (o.Status == Complete || o.Status == Damaged) }

// Stopped returns the outcome of an input that err has stopped.
func Stopped(err error) *Outcome {
	if errors.Is(err, context.Canceled) {
		return &Outcome{Status: Interrupted}
	}
	return &Outcome{Status: Failed, Cause: err.Error()}
}
