// Package sinks says what a sink is. Each sink is a package below this one, which declares itself and
// knows nothing of the pipeline's subjects.
package sinks

import (
	"context"
	"log/slog"
	"net/url"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"mien/codecs"
	"mien/internal/setting"
	"mien/sinks/access"
	"mien/sinks/results"
)

// Sink takes the results of a run, from one goroutine. An error stops the run, and a slow sink slows it.
type Sink interface {
	// Write takes each stream's frames once and in order, and must not change them. A stream's last
	// tracks, episodes and window come after its last frame, in a Frame that is not Analysed.
	Write(frames []*codecs.Frame) error
	// Flush is called a tenth of a second after a Write at the latest.
	Flush() error
	Close() error
}

// Func is a Sink that only needs Write.
type Func func(frames []*codecs.Frame) error

// Write implements Sink.
func (f Func) Write(frames []*codecs.Frame) error { return f(frames) }

// Flush implements Sink.
func (Func) Flush() error { return nil }

// Close implements Sink.
func (Func) Close() error { return nil }

// Declaration is all that the runtime knows of a kind of sink.
type Declaration struct {
	// Types are the values of the key type that choose it. With Stdout, the key dir must also be "-".
	Types  []string
	Stdout bool
	// Ahead is set for a sink that must miss no row. It gets each frame before the frame is stored, and so
	// may get it again after a crash. Its Flush is not called.
	Ahead bool
	// NewSettings returns a pointer to the default settings, and Open takes such a pointer.
	NewSettings func() any
	Open        func(settings any, env Env) (Sink, error)
}

// Declare declares a sink. The fields of S are its keys, as package setting describes.
func Declare[S any](open func(settings *S, env Env) (Sink, error), types ...string) Declaration {
	return Declaration{
		Types:       types,
		NewSettings: func() any { return new(setting.Defaults[S]()) },
		Open:        func(settings any, env Env) (Sink, error) { return open(settings.(*S), env) },
	}
}

// AtLeastOnce returns the declaration with Ahead set.
func (d Declaration) AtLeastOnce() Declaration {
	d.Ahead = true
	return d
}

// Settler is the settings of a sink that needs more checks than its tags give.
type Settler interface {
	// Settle checks the settings, and fills in what follows from the topology. It returns where the rows
	// go. An error is about the key of that place, unless it is a setting.Error.
	Settle(topology Topology) (Place, error)
}

// Place is where a sink's rows go. No two sinks have the same.
type Place struct {
	// Key is the one that names the place, and Value that key's value.
	Key, Value string
	// Shown stands for the place in messages. It holds no password.
	Shown string
}

// Topology is what a sink's settings may depend on.
type Topology interface {
	// Listening checks an address to listen on, and returns it with loopback as its host unless it names one.
	Listening(address string) (string, error)
	// Brokers checks NATS URLs, and returns them with their passwords encoded. For "" it returns the
	// pipeline's own, which may be "" too.
	Brokers(urls string) (string, error)
	// URL checks one with any of some schemes, whose password may be typed raw. An error repeats none of it.
	URL(raw string, schemes ...string) (*url.URL, error)
	// RowsSubject is the subject of all the rows that are published.
	RowsSubject() string
	// Writes reports whether the run has a table.
	Writes(table string) bool
}

// Env is what a sink is opened with.
type Env struct {
	// Type is the value of the sink's key type.
	Type string
	// Alone is set if the topology has no other sink.
	Alone bool
	// Pipeline is the topology's name.
	Pipeline string
	// Private is a folder that outlasts the run, for the sink's own files. It is empty if the pipeline has no folder.
	Private string
	Run     codecs.Run
	Access  access.Policy
	Log     *slog.Logger
	// Missed counts rows that the sink's readers did not get.
	Missed func(rows int)
	// Stored reads the output folder. It is nil if the pipeline has none.
	Stored Reader
	// Connect reaches NATS brokers, which are to keep the rows for so long.
	Connect func(urls string, retain time.Duration) (Broker, error)
}

// Reader calls each with the stored records of a table. It may leave out the parts that are not wanted.
type Reader func(table codecs.Table, wanted func(results.Part) bool, each func(arrow.Record) error) error

// Broker keeps messages of rows. link.Rows has the contracts.
type Broker interface {
	Publish(ctx context.Context, table, id string, headers map[string]string, data []byte) error
	Close()
}
