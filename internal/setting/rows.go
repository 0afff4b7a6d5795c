package setting

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// RowValue is the value of a key that changes rows.
type RowValue struct {
	// Name is the key's own, and Path has the names of the keys above it too, as in temporal.window.
	Name, Path string
	Text       string
	Default    bool
}

// RowValues returns the values of the keys that are tagged as changing rows. A tag on a group of keys
// holds for all of them. Folders store these texts, so the way in which they are written never changes.
func RowValues(settings any) []RowValue { return rowValues(settings, "", false) }

func rowValues(settings any, above string, tagged bool) (values []RowValue) {
	for _, key := range Keys(settings) {
		path := above + key.Name
		changesRows := tagged || key.Tag.Get("rows") != ""
		if nested := key.Nested(); nested != nil {
			values = append(values, rowValues(nested, path+".", changesRows)...)
		} else if changesRows {
			value := text(key.Value)
			values = append(values, RowValue{key.Name, path, value, value == text(key.initial())})
		}
	}
	return values
}

// initial returns the value that the key has if it is left out.
func (k Key) initial() reflect.Value {
	value := reflect.New(k.Value.Type()).Elem()
	if initial, ok := k.Tag.Lookup("default"); ok {
		_ = parse(value, initial) // Reset has parsed it before.
	}
	return value
}

func text(v reflect.Value) string {
	if words, ok := v.Interface().([]string); ok {
		return strings.Join(words, ",")
	}
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Map {
		return fmt.Sprint(v.Interface())
	}
	if v.Len() == 0 {
		return ""
	}
	list, _ := json.Marshal(v.Interface()) // It holds only what was parsed from YAML.
	return string(list)
}

// Chosen returns the row values that differ from their defaults, by path. A release that adds a key
// therefore leaves the digest of every earlier choice as it was.
func Chosen(values ...RowValue) map[string]string {
	chosen := map[string]string{}
	for _, value := range values {
		if !value.Default {
			chosen[value.Path] = value.Text
		}
	}
	return chosen
}

// Digest sums up names with their values.
func Digest(values map[string]string) string {
	sorted, _ := json.Marshal(values) // Strings always encode, and keys come in order.
	sum := sha256.Sum256(sorted)
	return hex.EncodeToString(sum[:12])
}
