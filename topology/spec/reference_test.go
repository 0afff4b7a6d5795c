package spec

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	kit "mien/internal/testkit"
)

func TestReferenceListsEveryKey(t *testing.T) {
	kit.Reference(t, "topology.md", "| key | default | values | meaning |\n| --- | --- | --- | --- |\n"+reference(reflect.TypeFor[Spec](), ""))
}

func reference(t reflect.Type, path string) (text string) {
	for _, field := range keys(t) {
		name, tag := join(path, key(field)), field.Tag
		switch {
		case field.Type.Kind() == reflect.Struct:
			text += reference(field.Type, name)
		case tag.Get("doc") == "":
			text += reference(field.Type.Elem(), name+"[]")
		default:
			values := strings.ReplaceAll(tag.Get("oneof"), " ", ", ")
			if pattern := tag.Get("pattern"); pattern != "" {
				values = "`" + pattern + "`"
			}
			for _, bound := range [][2]string{{"min", " from "}, {"max", " up to "}} {
				if limit := tag.Get(bound[0]); limit != "" {
					values += bound[1] + limit
				}
			}
			initial := tag.Get("default")
			if tag.Get("required") != "" {
				initial = "required"
			}
			text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, initial, strings.TrimSpace(values), tag.Get("doc"))
		}
	}
	return text
}
