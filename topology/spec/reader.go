package spec

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// maxValues bounds the work that aliases can ask for.
const maxValues = 1_000_000

// reader fills a Spec from YAML nodes, and notes each mistake with its line.
type reader struct {
	file     string
	lines    map[string]int // by key path
	mistakes []Mistake
	values   int
}

// fail notes a mistake at a key path such as sources[0].fps, unless that has one already.
func (r *reader) fail(path, format string, values ...any) {
	if len(r.mistakes) == maxMistakes || slices.ContainsFunc(r.mistakes, func(m Mistake) bool { return m.Key == path }) {
		return
	}
	at := path // A key that is absent is shown at the one that should hold it.
	for r.lines[at] == 0 && at != "" {
		at = at[:max(strings.LastIndexAny(at, ".["), 0)]
	}
	r.mistakes = append(r.mistakes, Mistake{r.file, max(r.lines[at], 1), path, fmt.Sprintf(format, values...)})
}

// resolve follows an alias. It returns nil once the file has asked for too much.
func (r *reader) resolve(node *yaml.Node) *yaml.Node {
	if r.values++; r.values > maxValues {
		r.fail("", "its aliases make more than the limit of %d values", maxValues)
		return nil
	}
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (r *reader) read(node *yaml.Node, v reflect.Value, tag reflect.StructTag, path string) {
	switch node = r.resolve(node); {
	case node == nil:
	case node.Tag == "!!null" && v.Kind() != reflect.Struct: // as if left out
	case v.Kind() == reflect.Struct:
		r.readStruct(node, v, path)
	case v.Kind() == reflect.Slice:
		r.readList(node, v, tag, path)
	case node.Kind != yaml.ScalarNode:
		r.fail(path, "must be one value, not a list or a mapping; put quotes around text that starts with [ or {")
	default:
		r.readScalar(node.Value, v, tag, path)
	}
}

func (r *reader) readStruct(node *yaml.Node, v reflect.Value, path string) {
	fields := keys(v.Type())
	if node.Tag != "!!null" && !r.readKeys(node, v, path, map[string]bool{}, 0) {
		return
	}
	for _, field := range fields {
		if field.Tag.Get("required") != "" && v.FieldByIndex(field.Index).IsZero() {
			r.fail(join(path, key(field)), "is required")
		}
	}
}

// readKeys reads a mapping's own keys, and then those that it merges in with << and lacks itself.
func (r *reader) readKeys(node *yaml.Node, v reflect.Value, path string, taken map[string]bool, depth int) bool {
	const maxMerges = 16
	fields := keys(v.Type())
	if node.Kind != yaml.MappingNode || depth > maxMerges {
		r.fail(path, "must be a mapping, with keys such as %s", key(fields[0]))
		return false
	}
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0].Value, pair[1]
		if strings.Contains(name, "@") { // the tail of a URL that a comma cut, and so of a password
			name = "…"
		}
		place := join(path, name)
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return key(f) == name })
		if own[name] || !taken[name] {
			r.lines[place] = pair[0].Line
		}
		switch {
		case name == "<<" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case name == "<<":
			merged = append(merged, value)
		case own[name]:
			r.fail(place, "is given twice")
		case taken[name], path == "" && strings.HasPrefix(name, "x-"): // x- keys hold anchors
		case i < 0:
			r.fail(place, "is not a key here; %s", suggest(name, fields))
		default:
			r.read(value, v.FieldByIndex(fields[i].Index), fields[i].Tag, place)
		}
		own[name], taken[name] = true, true
	}
	for _, other := range merged {
		if other = r.resolve(other); other != nil {
			r.readKeys(other, v, path, taken, depth+1)
		}
	}
	return true
}

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func suggest(name string, fields []reflect.StructField) string {
	var names []string
	for _, field := range fields {
		names = append(names, key(field))
	}
	distance := func(to string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name[:min(len(name), 64)]), to)
	}
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(nearest)/2) {
		return "did you mean " + nearest + "?"
	}
	return "the keys are " + strings.Join(names, ", ")
}

func (r *reader) readList(node *yaml.Node, v reflect.Value, tag reflect.StructTag, path string) {
	if node.Kind != yaml.SequenceNode {
		r.fail(path, "must be a list")
		return
	}
	if limit, err := strconv.Atoi(tag.Get("max")); err == nil && len(node.Content) > limit {
		r.fail(path, "has %d entries, and the limit is %d", len(node.Content), limit)
		return
	}
	for i, entry := range node.Content {
		if r.values > maxValues {
			return
		}
		element, place := reflect.New(v.Type().Elem()).Elem(), fmt.Sprintf("%s[%d]", path, i)
		if element.Kind() == reflect.Struct {
			setDefaults(element)
		}
		r.lines[place] = entry.Line
		r.read(entry, element, "", place)
		v.Set(reflect.Append(v, element))
	}
}

// path resolves a path that stands in the file.
func (r *reader) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.file), path)
}
