package files

import (
	"errors"
	"math"
	"path/filepath"
	"time"

	"mien/internal/setting"
	"mien/sinks"
	"mien/sinks/format"
)

// Declaration declares a folder. It has no Open: all the folders of a pipeline share one journal, and so
// the runtime opens them together, as its ledger.
var Declaration = sinks.Declaration{
	Types:       format.Names(),
	NewSettings: func() any { return new(setting.Defaults[Settings]()) },
}

// Settings are a folder's keys.
type Settings struct {
	Dir       setting.Path  `yaml:"dir" doc:"A folder of its own."`
	RollEvery time.Duration `yaml:"roll_every" default:"5m" min:"1s" max:"1d" doc:"Rows appear in new part files this often. All folders roll together, at the soonest."`
	RollSize  setting.Size  `yaml:"roll_size" default:"128MB" min:"10kB" max:"16GB" doc:"Or sooner, when they take about this much."`
	Retain    time.Duration `yaml:"retain" min:"1s" doc:"Deletes the parts of cameras this long after they were written, as in 30d. By default never."`
}

// Settle implements sinks.Settler.
func (s *Settings) Settle(sinks.Topology) (sinks.Place, error) {
	place := sinks.Place{Key: "dir", Value: filepath.Clean(string(s.Dir)), Shown: string(s.Dir)}
	if s.Dir == "" {
		return place, errors.New("is required")
	}
	return place, nil
}

// Private returns the part of the folder that holds no table.
func (s *Settings) Private() string { return Output{Dir: string(s.Dir)}.private("") }

// Add makes a folder one of the outputs.
func (o *Options) Add(f format.Format, settings *Settings) {
	if len(o.Outputs) == 0 {
		o.RollEvery = math.MaxInt64
		o.RollSize = math.MaxInt64
	}
	o.Outputs = append(o.Outputs, Output{Dir: string(settings.Dir), Format: f, Retain: settings.Retain})
	o.RollEvery = min(o.RollEvery, settings.RollEvery)
	o.RollSize = min(o.RollSize, int64(settings.RollSize))
}
