package spec

import (
	"os"
	"reflect"
	"regexp"
	"strings"

	"mien/internal/setting"
)

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// filling says which bytes of a text, from start to before end, are the value of a variable.
type filling struct {
	name       string
	start, end int
}

// readScalar fills in variables after the YAML is parsed, so that their values stay text. A key with
// the tag expand:"later" keeps them for its own check, which needs to know where they stand.
func (r *reader) readScalar(text string, key setting.Key, path string) {
	if key.Tag.Get("expand") != "later" {
		text, _ = r.expand(text, path)
	}
	if key.Value.Type() == reflect.TypeFor[setting.Path]() && text != "" && text != string(setting.Stdout) {
		text = r.path(text)
	}
	if err := key.Set(text); err != nil {
		r.fail(path, "%v", err)
	}
}

// expand replaces each ${NAME} with that variable's value, and each $${NAME} with ${NAME}.
func (r *reader) expand(text, path string) (expanded string, filled []filling) {
	var out strings.Builder
	done := 0
	for _, match := range variable.FindAllStringSubmatchIndex(text, -1) {
		whole, name := text[match[0]:match[1]], text[match[2]:match[3]]
		out.WriteString(text[done:match[0]])
		done = match[1]
		if strings.HasPrefix(whole, "$$") {
			out.WriteString(whole[1:])
			continue
		}
		value, found := os.LookupEnv(name)
		if !found {
			r.fail(path, "needs the environment variable %s, which is not set", name)
		}
		if strings.HasPrefix(text[done:], "@") && strings.Contains(text, "://") {
			// It is a password, or USER:PASSWORD, and no part of the URL around it.
			value = strings.ReplaceAll(encode(value), "%3A", ":")
		}
		filled = append(filled, filling{name, out.Len(), out.Len() + len(value)})
		out.WriteString(value)
	}
	out.WriteString(text[done:])
	return out.String(), filled
}
