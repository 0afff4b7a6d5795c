package study

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mien/codecs/sheet"
)

// names finds things by what a sheet calls them: a whole name, or the end of a path, with or without
// its extension.
type names[T comparable] struct {
	// kind is what a message calls the things.
	kind   string
	nameOf func(T) string
	exact  map[string][]T
	loose  map[string][]T
}

func newNames[T comparable](kind string, things []T, nameOf func(T) string) names[T] {
	n := names[T]{kind, nameOf, map[string][]T{}, map[string][]T{}}
	for _, thing := range things {
		name := nameOf(thing)
		n.exact[name] = append(n.exact[name], thing)
		for rest, more := sheet.Key(name), true; more; _, rest, more = strings.Cut(rest, "/") {
			for _, key := range slices.Compact([]string{plainNumber(rest), plainNumber(stem(rest))}) {
				n.loose[key] = append(n.loose[key], thing)
			}
		}
	}
	return n
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

var wholeNumber = regexp.MustCompile(`^0*(\d+)(?:\.0)?$`)

// plainNumber returns 7 for 007 and 7.0, since spreadsheets turn one into another. It leaves other names as they are.
func plainNumber(name string) string { return wholeNumber.ReplaceAllString(name, "$1") }

// candidates returns all that a name may stand for.
func (n names[T]) candidates(name string) []T {
	if found := n.exact[name]; found != nil {
		return found
	}
	return n.loose[plainNumber(strings.TrimPrefix(sheet.Key(strings.ReplaceAll(name, `\`, "/")), "./"))]
}

// find returns all that have a name. Its error says that there is none, or that the name fits several others.
func (n names[T]) find(name string) ([]T, error) {
	found := n.candidates(name)
	if len(found) == 0 {
		known := slices.Sorted(maps.Keys(n.exact))
		return nil, fmt.Errorf("no %s is named %q; there are %d, such as %q", n.kind, name, len(known), known[:min(len(known), 3)])
	}
	for _, other := range found {
		if first := n.nameOf(found[0]); n.nameOf(other) != first {
			return nil, fmt.Errorf("%q could be the %s %q or %q; write more of its name", name, n.kind, first, n.nameOf(other))
		}
	}
	return found, nil
}

// words splits a name at all that is neither a letter nor a digit.
func words(name string) []string {
	return strings.FieldsFunc(sheet.Key(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// mentions reports whether a text has all the words of a name in a row. "P1_faces" mentions P1, and "P10" does not.
func mentions(text, name string) bool {
	phrase := func(s string) string { return " " + strings.Join(words(s), " ") + " " }
	return len(words(name)) > 0 && strings.Contains(phrase(text), phrase(name))
}

var bidsEntity = regexp.MustCompile(`(?:^|[_/])(sub|ses|task|acq|run)-([a-z0-9]+)`)

// entities returns what a path tells in the way of BIDS, as sub-01_task-faces tells a sub and a task.
func entities(path string) map[string]string {
	found := map[string]string{}
	for _, match := range bidsEntity.FindAllStringSubmatch(strings.ToLower(path), -1) {
		found[match[1]] = match[2]
	}
	return found
}
