package spec

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"mien/codecs"
	"mien/internal/setting"
	"mien/sinks"
	"mien/topology/components"
	"mien/topology/link"
)

// Sink is where the tables go.
type Sink struct {
	Type        string
	Declaration sinks.Declaration
	// Settings is the pointer that the declaration's Open takes.
	Settings any
	// Shown says where the rows go, for messages.
	Shown string
}

// NewSink returns a sink of a type, or of the default type for "", with its default settings. With stdout
// it is one that writes to standard output, if the type can.
func NewSink(kind string, stdout bool) (Sink, error) {
	sink := Sink{Type: sinkTypes()[0]}
	if kind != "" {
		if err := sink.typeKey().Set(kind); err != nil {
			return sink, err
		}
	}
	for _, declaration := range components.Sinks {
		if slices.Contains(declaration.Types, sink.Type) && (stdout || !declaration.Stdout) {
			sink.Declaration = declaration
			sink.Settings = declaration.NewSettings()
		}
	}
	sink.Shown = sink.Type
	return sink, nil
}

func sinkTypes() (types []string) {
	for _, declaration := range components.Sinks {
		for _, kind := range declaration.Types {
			if !slices.Contains(types, kind) {
				types = append(types, kind)
			}
		}
	}
	return types
}

func (s *Sink) typeKey() setting.Key {
	tag := fmt.Sprintf(`oneof:%q`, strings.Join(sinkTypes(), " "))
	return setting.Key{Name: "type", Tag: reflect.StructTag(tag), Value: reflect.ValueOf(&s.Type).Elem()}
}

// Keys implements setting.Group. A sink's type decides its other keys.
func (s *Sink) Keys() []setting.Key {
	if s.Settings == nil {
		return []setting.Key{s.typeKey()}
	}
	return append([]setting.Key{s.typeKey()}, setting.Keys(s.Settings)...)
}

// isSinkKey reports whether any kind of sink has a key with this name.
func isSinkKey(name string) bool {
	return slices.ContainsFunc(components.Sinks, func(declaration sinks.Declaration) bool {
		_, found := setting.Find(setting.Keys(declaration.NewSettings()), name)
		return found
	})
}

// SettleSinks checks the sinks of a run, and fills in what follows from the rest of the topology. It
// returns the rules that they break, by paths from the top of the topology.
func (s *Spec) SettleSinks(run codecs.Run) (broken []setting.Error) {
	taken := map[string]int{}
	for i := range s.Sinks {
		sink := &s.Sinks[i]
		settler, ok := sink.Settings.(sinks.Settler)
		if !ok {
			continue
		}
		place, err := settler.Settle(site{s, run})
		if other, twice := taken[place.Value]; err == nil && twice {
			err = fmt.Errorf("is also that of sinks[%d]", other)
		}
		taken[place.Value] = i
		sink.Shown = place.Shown
		if err == nil {
			continue
		}
		if !errors.As(err, new(setting.Error)) {
			err = setting.Error{Key: place.Key, Rule: err}
		}
		broken = append(broken, within(fmt.Sprintf("sinks[%d]", i), err))
	}
	return broken
}

// site is a topology as a sinks.Topology.
type site struct {
	*Spec
	run codecs.Run
}

func (s site) Brokers(urls string) (string, error) {
	if urls == "" {
		return s.NATS, nil
	}
	return brokers(urls)
}

func (site) URL(raw string, schemes ...string) (*url.URL, error) {
	full, _, err := address(raw, schemes...)
	if err != nil {
		return nil, err
	}
	parsed, err := url.Parse(full)
	if err != nil {
		return nil, errors.New("is not a URL")
	}
	return parsed, nil
}

func (s site) RowsSubject() string { return link.RowsSubject(s.Name, "*") }

func (s site) Writes(table string) bool {
	_, written := codecs.TableNamed(s.run, table)
	return written
}
