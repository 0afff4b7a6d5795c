package spec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"mien/internal/setting"
	"mien/models/expression"
	"mien/sinks/results"
	"mien/stages/infer"
)

const maxFile, maxMistakes = 4 << 20, 200

// Mistake is a broken rule in a topology file. It never holds a value, which might be a password.
type Mistake struct {
	File      string
	Line      int
	Key, Rule string
}

func (m Mistake) Error() string {
	if m.Key == "" {
		return fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Rule)
	}
	return fmt.Sprintf("%s:%d: %s: %s", m.File, m.Line, m.Key, m.Rule)
}

// Load reads a topology file. Its error lists every Mistake, a line each.
func Load(path string) (*Spec, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is Load for a file that is already read.
func Parse(path string, text []byte) (*Spec, error) {
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", path, maxFile>>20)
	}
	root, err := document(path, text)
	if err != nil {
		return nil, err
	}
	s := setting.Defaults[Spec]()
	r := &reader{file: path, lines: map[string]int{}}
	r.read(root, setting.Key{Value: reflect.ValueOf(&s).Elem()}, "")
	r.checkSources(s.Sources)
	r.checkServices(&s)
	if _, err := results.LoadTimezone(s.Timezone); err != nil {
		r.fail("timezone", "%v", err)
	}
	r.checkPlan(&s)
	if len(r.mistakes) == 0 {
		return &s, nil
	}
	slices.SortStableFunc(r.mistakes, func(a, b Mistake) int { return cmp.Compare(a.Line, b.Line) })
	for _, m := range r.mistakes {
		err = errors.Join(err, m)
	}
	return nil, err
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// document returns the one YAML document of a file.
func document(path string, text []byte) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			line := 1
			if match := syntaxError.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
				line, _ = strconv.Atoi(match[1])
			}
			return nil, Mistake{path, line, "", "this is not YAML: " + syntaxError.ReplaceAllString(err.Error(), "") +
				" (save it as UTF-8, indent with spaces, and put single quotes around URLs and Windows paths)"}
		case doc.Content[0].Tag == "!!null":
		case root.Tag != "!!null":
			return nil, Mistake{path, doc.Line, "", "a second document starts here, and a topology is one"}
		default:
			root = doc.Content[0]
		}
	}
}

// brokers checks NATS URLs with commas between, and encodes their passwords.
func brokers(list string) (string, error) {
	urls := strings.Split(list, ",")
	for i := range urls {
		var err error
		if urls[i], _, err = address(strings.TrimSpace(urls[i]), "nats", "tls"); err != nil {
			return list, err
		}
	}
	return strings.Join(urls, ","), nil
}

// checkPlan checks what depends on the model: the stages against each other, and then the rules and the sinks.
func (r *reader) checkPlan(s *Spec) {
	model := &SettingsOf[infer.Settings](&s.Stages).Model
	if *model != "" && !expression.BuiltIn(*model) {
		*model = r.path(*model)
	}
	plan, err := s.Stages.Plan()
	if err == nil {
		r.checkRules(s, plan.Run.Labels)
	}
	broken := s.SettleSinks(plan.Run)
	if rule, ok := errors.AsType[setting.Error](err); ok {
		broken = append(broken, rule)
	}
	for _, rule := range broken {
		r.fail(rule.Key, "%v", rule.Rule)
	}
}
