package spec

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

// Defaults returns a T with the default of each key.
func Defaults[T any]() (value T) {
	setDefaults(reflect.ValueOf(&value).Elem())
	return value
}

func setDefaults(v reflect.Value) {
	for _, field := range keys(v.Type()) {
		if inner := v.FieldByIndex(field.Index); inner.Kind() == reflect.Struct {
			setDefaults(inner)
		} else if text, ok := field.Tag.Lookup("default"); ok {
			if err := parse(inner, text); err != nil {
				panic(err)
			}
		}
	}
}

// keys returns the fields of a struct that have a key.
func keys(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return key(f) == "" })
}

func key(field reflect.StructField) string { return field.Tag.Get("yaml") }

// Set gives a key of the struct that into points to the value that a user typed, by that key's rules.
func Set(into any, name, text string) error {
	v := reflect.ValueOf(into).Elem()
	fields := keys(v.Type())
	field := fields[slices.IndexFunc(fields, func(f reflect.StructField) bool { return key(f) == name })]
	return set(v.FieldByIndex(field.Index), field.Tag, text)
}

// set parses text into v, and holds it to the rules in its tag. An error does not repeat the text.
func set(v reflect.Value, tag reflect.StructTag, text string) error {
	if choices := strings.Fields(tag.Get("oneof")); len(choices) > 0 {
		if text = strings.ToLower(strings.TrimSpace(text)); !slices.Contains(choices, text) {
			return fmt.Errorf("must be %s", strings.Join(choices, " or "))
		}
	}
	if err := parse(v, text); err != nil {
		return err
	}
	if pattern := tag.Get("pattern"); pattern != "" && !regexp.MustCompile("^"+pattern+"$").MatchString(text) {
		return fmt.Errorf("must match %s", pattern)
	}
	beyond := func(bound string, sign float64) bool {
		limit := reflect.New(v.Type()).Elem()
		return bound != "" && parse(limit, bound) == nil && sign*(number(v)-number(limit)) > 0
	}
	if bound := tag.Get("min"); beyond(bound, -1) {
		return fmt.Errorf("must be at least %s", bound)
	}
	if bound := tag.Get("max"); beyond(bound, 1) {
		return fmt.Errorf("must be at most %s", bound)
	}
	return nil
}

func number(v reflect.Value) float64 { return v.Convert(reflect.TypeFor[float64]()).Float() }

func parse(v reflect.Value, text string) error {
	trimmed := strings.TrimSpace(text)
	switch into := v.Addr().Interface().(type) {
	case *time.Duration:
		d, err := time.ParseDuration(strings.ReplaceAll(trimmed, " ", ""))
		if count, ok := strings.CutSuffix(trimmed, "d"); ok {
			var days uint64
			days, err = strconv.ParseUint(strings.TrimSpace(count), 10, 16)
			d = time.Duration(days) * 24 * time.Hour
		}
		*into = d
		return rule(err == nil, "must be a time with its unit, such as 5ms, 30s, 10m, 12h or 30d")
	case *Size:
		n, err := humanize.ParseBytes(trimmed)
		*into = Size(min(n, math.MaxInt64))
		return rule(err == nil && !strings.Contains(text, ","), "must be a size, such as 500kB or 64MB")
	case *bool:
		word := strings.ToLower(trimmed)
		*into = slices.Contains([]string{"true", "yes", "on"}, word)
		return rule(*into || slices.Contains([]string{"false", "no", "off"}, word), "must be true or false")
	case *int:
		n, err := strconv.Atoi(trimmed)
		*into = n
		return rule(err == nil, "must be a whole number")
	case *float64:
		n, err := strconv.ParseFloat(trimmed, 64)
		*into = n
		return rule(err == nil && !math.IsNaN(n), "must be a number, with a point before any decimals")
	}
	v.SetString(text)
	return nil
}

func rule(kept bool, text string) error {
	if kept {
		return nil
	}
	return errors.New(text)
}
