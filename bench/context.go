package bench

import (
	"fmt"
	"maps"
	"math"
	"runtime"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/unix"

	"mien/codecs"
	"mien/internal/setting"
	"mien/stages/infer"
	"mien/topology/spec"
)

// NewReport returns one with no case, which says what is measured and where. flags has the command's, by name.
func (b Bench) NewReport(flags map[string]string) (*Report, error) {
	plan, err := b.Spec.Stages.Plan()
	if err != nil {
		return nil, err
	}
	r := &Report{Version: codecs.Release(), Hardware: thisMachine(), Models: plan.Run.Models, Settings: maps.Clone(flags)}
	r.Hardware.Device = string(spec.SettingsOf[infer.Settings](&b.Spec.Stages).Device)

	// Addresses and tokens stay out, since they may hold passwords.
	r.Settings["nats"] = fmt.Sprint(b.Spec.NATS != "")
	r.addKeys("stages.", &b.Spec.Stages)
	sources := b.Spec.Sources
	if len(sources) == 0 {
		sources = []spec.Source{b.source("", "")}
	}
	for i := range sources {
		for _, value := range setting.RowValues(&sources[i]) {
			r.Settings[fmt.Sprintf("sources[%d].%s", i, value.Path)] = value.Text
		}
	}
	for i, sink := range b.foldersIn("") {
		path := fmt.Sprintf("sinks[%d].", i)
		r.addKeys(path, sink.Settings)
		r.Settings[path+"type"] = sink.Type
		delete(r.Settings, path+"dir")
	}
	return r, nil
}

func (r *Report) addKeys(path string, settings any) {
	for _, key := range setting.Keys(settings) {
		if nested := key.Nested(); nested != nil {
			r.addKeys(path+key.Name+".", nested)
		} else {
			r.Settings[path+key.Name] = fmt.Sprint(key.Value)
		}
	}
}

func thisMachine() Hardware {
	h := Hardware{CPU: cpuid.CPU.BrandName, Vectors: "no AVX2", Cores: runtime.GOMAXPROCS(0)}
	if cpuid.CPU.Has(cpuid.AVX512F) {
		h.Vectors = "AVX-512"
	} else if cpuid.CPU.Has(cpuid.AVX2) {
		h.Vectors = "AVX2"
	}
	var system unix.Sysinfo_t
	var names unix.Utsname
	_ = unix.Sysinfo(&system) // These fail only on a bad pointer.
	_ = unix.Uname(&names)
	h.Memory = math.Round(float64(system.Totalram)*float64(system.Unit)/1e8) / 10
	h.Kernel = unix.ByteSliceToString(names.Release[:])
	return h
}

// othersName is that of the figure which tells how busy the machine was.
const othersName = "other programs"

// NoteBusy warns if other programs took enough of the machine to spoil rates and delays.
func (r *Report) NoteBusy() {
	const busy = 20 // percent
	most := 0.0
	for _, c := range r.Cases {
		if others := c.median(othersName); others > most {
			most = others
		}
	}
	if most > busy {
		r.Notes = append(r.Notes, fmt.Sprintf(
			"The machine was busy: other programs took %.0f%% of it, so rates, drops and delays are worse than it can do.", most))
	}
}
