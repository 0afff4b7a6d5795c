// Package setting reads the tags with which a component declares its keys. A key is declared once, and
// its parsing, its checks, the reference page and the manifest follow from that:
//
//	yaml      the key's name; a field without it is no key
//	doc       its line on the reference page
//	default   its value where none is given
//	required  "true" if it must be given
//	min, max  its bounds; max is the most entries of a list or a map
//	oneof     its choices, with spaces between
//	pattern   a regular expression that it must match
//	rows      "true" if it changes rows, so that all workers and a resumed run must agree on it
package setting

import (
	"fmt"
	"reflect"
	"slices"
)

// Path is a file's. In a topology file, a relative one starts at that file's folder.
type Path string

// Stdout is the path that stands for standard output.
const Stdout Path = "-"

// Size is in bytes.
type Size int64

// Key is one key of some settings.
type Key struct {
	Name string
	Tag  reflect.StructTag
	// Value can be set.
	Value reflect.Value
}

// Group is settings whose keys are not all fields of one struct, such as those of all the stages.
type Group interface{ Keys() []Key }

// Keys returns the keys of the struct that settings points to.
func Keys(settings any) []Key {
	if group, ok := settings.(Group); ok {
		return group.Keys()
	}
	return Fields(settings)
}

// Fields returns the keys that are fields of the struct that settings points to.
func Fields(settings any) (keys []Key) {
	value := reflect.ValueOf(settings).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name := field.Tag.Get("yaml"); name != "" {
			keys = append(keys, Key{name, field.Tag, value.FieldByIndex(field.Index)})
		}
	}
	return keys
}

// Find returns the key with this name.
func Find(keys []Key, name string) (Key, bool) {
	i := slices.IndexFunc(keys, func(k Key) bool { return k.Name == name })
	if i < 0 {
		return Key{}, false
	}
	return keys[i], true
}

// Nested returns a pointer to the key's own settings, or nil if the key holds a value or a list.
func (k Key) Nested() any {
	if k.Value.Kind() != reflect.Struct {
		return nil
	}
	return k.Value.Addr().Interface()
}

// Defaults returns a T with the default of each key.
func Defaults[T any]() (settings T) {
	Reset(&settings)
	return settings
}

// Reset gives each key that has a default that default.
func Reset(settings any) {
	for _, key := range Keys(settings) {
		if nested := key.Nested(); nested != nil {
			Reset(nested)
		} else if text, ok := key.Tag.Lookup("default"); ok {
			if err := parse(key.Value, text); err != nil {
				panic(err) // Only a declaration can be at fault.
			}
		}
	}
}

// Error is a rule that a key breaks. It never holds the key's value, which might be a password.
type Error struct {
	Key  string
	Rule error
}

func (e Error) Error() string { return e.Key + ": " + e.Rule.Error() }
func (e Error) Unwrap() error { return e.Rule }

// Errorf returns the Error of a key.
func Errorf(key, format string, values ...any) error {
	return Error{key, fmt.Errorf(format, values...)}
}
