package results

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // Containers often have no zone files.
)

// LoadTimezone returns the zone with a name, and the machine's own for "".
func LoadTimezone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, errors.New("is not the name of a time zone, such as Europe/Berlin or UTC")
	}
	return zone, nil
}

// Timezone returns the zone of the latest run that had one, or else the machine's own.
func (f *Folder) Timezone() (*time.Location, error) {
	manifests, err := f.manifests()
	if err != nil {
		return nil, err
	}
	name := ""
	for _, manifest := range manifests {
		name = cmp.Or(manifest.Timezone, name)
	}
	zone, err := LoadTimezone(name)
	if err != nil {
		return nil, fmt.Errorf("the timezone %q in %s/runs %w", name, f.Dir, err)
	}
	return zone, nil
}
