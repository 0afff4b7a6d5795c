package setting

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Set parses what a user typed, and holds it to the key's rules. An error does not repeat the text.
func (k Key) Set(text string) error {
	if choices := strings.Fields(k.Tag.Get("oneof")); len(choices) > 0 {
		text = strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains(choices, text) {
			return fmt.Errorf("must be %s", strings.Join(choices, " or "))
		}
	}
	if err := parse(k.Value, text); err != nil {
		return err
	}
	if pattern := k.Tag.Get("pattern"); pattern != "" && !regexp.MustCompile("^"+pattern+"$").MatchString(text) {
		return fmt.Errorf("must match %s", pattern)
	}
	if least, bounded := k.bound("min"); bounded && number(k.Value) < least {
		return fmt.Errorf("must be at least %s", k.Tag.Get("min"))
	}
	if most, bounded := k.bound("max"); bounded && number(k.Value) > most {
		return fmt.Errorf("must be at most %s", k.Tag.Get("max"))
	}
	return nil
}

// bound returns the limit that a tag sets, in the key's own unit.
func (k Key) bound(tag string) (limit float64, bounded bool) {
	text := k.Tag.Get(tag)
	value := reflect.New(k.Value.Type()).Elem()
	if text == "" || parse(value, text) != nil {
		return 0, false
	}
	return number(value), true
}

func number(v reflect.Value) float64 { return v.Convert(reflect.TypeFor[float64]()).Float() }

func parse(v reflect.Value, text string) (err error) {
	trimmed := strings.TrimSpace(text)
	switch into := v.Addr().Interface().(type) {
	case *time.Duration:
		*into, err = parseDuration(trimmed)
		return rule(err == nil, "must be a time with its unit, such as 5ms, 30s, 10m, 12h or 30d")
	case *Size:
		bytes, err := humanize.ParseBytes(trimmed)
		*into = Size(min(bytes, math.MaxInt64))
		return rule(err == nil && !strings.Contains(text, ","), "must be a size, such as 500kB or 64MB")
	case *bool:
		word := strings.ToLower(trimmed)
		*into = slices.Contains([]string{"true", "yes", "on"}, word)
		return rule(*into || slices.Contains([]string{"false", "no", "off"}, word), "must be true or false")
	case *int:
		*into, err = strconv.Atoi(trimmed)
		return rule(err == nil, "must be a whole number")
	case *float64:
		*into, err = strconv.ParseFloat(trimmed, 64)
		return rule(err == nil && !math.IsNaN(*into), "must be a number, with a point before any decimals")
	}
	v.SetString(text)
	return nil
}

// parseDuration also takes whole days.
func parseDuration(text string) (time.Duration, error) {
	count, inDays := strings.CutSuffix(text, "d")
	if !inDays {
		return time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	}
	days, err := strconv.ParseUint(strings.TrimSpace(count), 10, 16)
	return time.Duration(days) * 24 * time.Hour, err
}

func rule(kept bool, text string) error {
	if kept {
		return nil
	}
	return errors.New(text)
}
