package results

import (
	"errors"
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
