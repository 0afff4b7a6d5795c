package spec

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"mien/internal/setting"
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
	r.values++
	if r.values > maxValues {
		r.fail("", "its aliases make more than the limit of %d values", maxValues)
		return nil
	}
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (r *reader) read(node *yaml.Node, key setting.Key, path string) {
	node = r.resolve(node)
	switch nested := key.Nested(); {
	case node == nil:
	case nested != nil:
		r.readSettings(node, nested, path)
	case node.Tag == "!!null": // as if left out
	case key.Value.Kind() == reflect.Slice:
		r.readList(node, key, path)
	case key.Value.Kind() == reflect.Map:
		r.readNamed(node, key, path)
	case node.Kind != yaml.ScalarNode:
		r.fail(path, "must be one value, not a list or a mapping; put quotes around text that starts with [ or {")
	case !strings.HasPrefix(node.Tag, "!!"):
		r.fail(path, "starts with !, which YAML takes for a tag; put quotes around it")
	default:
		r.readScalar(node.Value, key, path)
	}
}

// mapping is the reading of one into some settings.
type mapping struct {
	path string
	keys []setting.Key
	// taken has the keys that have been read, which go before those that are merged in.
	taken map[string]bool
	// unknown returns the rule that a key breaks which the settings lack, or "" to pass over it.
	unknown func(name string) string
}

func (r *reader) readSettings(node *yaml.Node, settings any, path string) {
	m := mapping{path: path, taken: map[string]bool{}}
	m.unknown = func(name string) string { return "is not a key here; " + suggest(name, m.keys) }
	if sink, ok := settings.(*Sink); ok {
		r.chooseSink(node, sink, &m)
	}
	m.keys = setting.Keys(settings)
	if node.Tag != "!!null" && !r.readMapping(node, &m, 0) {
		return
	}
	for _, key := range m.keys {
		if key.Tag.Get("required") != "" && key.Value.IsZero() {
			r.fail(join(path, key.Name), "is required")
		}
	}
}

// chooseSink looks ahead at the keys that decide a sink's kind, and so its other keys.
func (r *reader) chooseSink(node *yaml.Node, sink *Sink, m *mapping) {
	var choice struct {
		Type string `yaml:"type"`
		Dir  string `yaml:"dir"`
	}
	passOver := func(string) string { return "" }
	ahead := &reader{file: r.file, lines: map[string]int{}, values: r.values} // Its mistakes are found again.
	isMapping := ahead.readMapping(node, &mapping{keys: setting.Keys(&choice), taken: map[string]bool{}, unknown: passOver}, 0)
	r.values = ahead.values

	chosen, err := NewSink(choice.Type, choice.Dir == string(setting.Stdout))
	if err != nil || !isMapping && node.Tag != "!!null" {
		m.unknown = passOver
		return
	}
	*sink = chosen
	misspelt := m.unknown
	m.unknown = func(name string) string {
		if isSinkKey(name) {
			return fmt.Sprintf("does not count for this sink, which takes %v", names(setting.Keys(sink.Settings)))
		}
		return misspelt(name)
	}
}

// readMapping reads a mapping's own keys, and then those that it merges in with << and lacks itself.
func (r *reader) readMapping(node *yaml.Node, m *mapping, depth int) bool {
	const maxMerges = 16
	if node.Kind != yaml.MappingNode || depth > maxMerges {
		r.fail(m.path, "must be a mapping%s", example(m.keys))
		return false
	}
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0].Value, pair[1]
		key, known := setting.Find(m.keys, name)
		if !known && partOfURL(node, name, value) {
			name = "…"
		}
		place := join(m.path, name)
		if own[name] || !m.taken[name] {
			r.lines[place] = pair[0].Line
		}
		switch {
		case name == "<<" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case name == "<<":
			merged = append(merged, value)
		case own[name]:
			r.fail(place, "is given twice")
		case m.taken[name], m.path == "" && strings.HasPrefix(name, "x-"): // x- keys hold anchors
		case known:
			r.read(value, key, place)
		default:
			if rule := m.unknown(name); rule != "" {
				r.fail(place, "%s", rule)
			}
		}
		own[name] = true
		m.taken[name] = true
	}
	for _, other := range merged {
		if other = r.resolve(other); other != nil {
			r.readMapping(other, m, depth+1)
		}
	}
	return true
}

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func names(keys []setting.Key) (all []string) {
	for _, key := range keys {
		all = append(all, key.Name)
	}
	return all
}

func example(keys []setting.Key) string {
	if len(keys) == 0 {
		return ""
	}
	return ", with keys such as " + keys[0].Name
}

// suggest names the key that a user may have meant, or else all the keys.
func suggest(name string, keys []setting.Key) string {
	if len(keys) == 0 {
		return "there are none"
	}
	typed := strings.ToLower(name[:min(len(name), 64)])
	distance := func(to string) int { return levenshtein.ComputeDistance(typed, to) }
	nearest := slices.MinFunc(names(keys), func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(nearest)/2) {
		return "did you mean " + nearest + "?"
	}
	return "the keys are " + strings.Join(names(keys), ", ")
}

func (r *reader) readList(node *yaml.Node, list setting.Key, path string) {
	if node.Kind != yaml.SequenceNode {
		r.fail(path, "must be a list")
		return
	}
	if r.tooMany(len(node.Content), list, path) {
		return
	}
	for i, entry := range node.Content {
		if r.values > maxValues {
			return
		}
		element := setting.Key{Value: reflect.New(list.Value.Type().Elem()).Elem()}
		if nested := element.Nested(); nested != nil {
			setting.Reset(nested)
		}
		place := fmt.Sprintf("%s[%d]", path, i)
		r.lines[place] = entry.Line
		r.read(entry, element, place)
		list.Value.Set(reflect.Append(list.Value, element.Value))
	}
}

// readNamed reads a mapping whose keys are the user's own names.
func (r *reader) readNamed(node *yaml.Node, named setting.Key, path string) {
	const longestName = 64
	if node.Kind != yaml.MappingNode {
		r.fail(path, "must be a mapping, with a name for each entry")
		return
	}
	if r.tooMany(len(node.Content)/2, named, path) {
		return
	}
	named.Value.Set(reflect.MakeMap(named.Value.Type()))
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		if name == "" || name == "<<" || utf8.RuneCountInString(name) > longestName {
			r.fail(path, "needs a name of 1 to %d characters for each entry, and takes no <<", longestName)
			continue
		}
		place := join(path, name)
		r.lines[place] = pair[0].Line
		if named.Value.MapIndex(reflect.ValueOf(name)).IsValid() {
			r.fail(place, "is given twice")
		}
		entry := setting.Key{Value: reflect.New(named.Value.Type().Elem()).Elem()}
		r.read(pair[1], entry, place)
		named.Value.SetMapIndex(reflect.ValueOf(name), entry.Value)
	}
}

// tooMany refuses more entries than a key takes.
func (r *reader) tooMany(entries int, key setting.Key, path string) bool {
	limit, err := strconv.Atoi(key.Tag.Get("max"))
	if err != nil || entries <= limit {
		return false
	}
	r.fail(path, "has %d entries, and the limit is %d", entries, limit)
	return true
}

// path resolves a path that stands in the file.
func (r *reader) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.file), path)
}
