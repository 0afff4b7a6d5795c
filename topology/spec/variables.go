package spec

import (
	"os"
	"reflect"
	"regexp"
	"strings"
)

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_][A-Za-z0-9_]*)\}@?`)

// readScalar fills in variables after the YAML is parsed, so that their values stay text.
func (r *reader) readScalar(text string, v reflect.Value, tag reflect.StructTag, path string) {
	expanded := variable.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := variable.FindStringSubmatch(match)[1]
		value, ok := os.LookupEnv(name)
		if !ok {
			r.fail(path, "needs the environment variable %s, which is not set", name)
		}
		if !strings.HasSuffix(match, "@") {
			return value
		} else if strings.Contains(text, "://") { // It is a password, or USER:PASSWORD, and no part of the URL around it.
			value = strings.ReplaceAll(encode(value), "%3A", ":")
		}
		return value + "@"
	})
	if v.Type() == reflect.TypeFor[Path]() && expanded != "" && Path(expanded) != Stdout {
		expanded = r.path(expanded)
	}
	if err := set(v, tag, expanded); err != nil {
		r.fail(path, "%v", err)
	}
}
