package spec

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"mien/internal/setting"
	kit "mien/internal/testkit"
	"mien/topology/components"
)

const referenceHeader = "| key | default | values | meaning |\n| --- | --- | --- | --- |\n"

func TestReferenceListsEveryKey(t *testing.T) {
	text := referenceHeader + reference(new(Spec), "")
	text += fmt.Sprintf("| `sinks[].type` | %s | %s | The kind of sink, which decides its other keys. |\n",
		sinkTypes()[0], strings.Join(sinkTypes(), ", "))
	for _, declaration := range components.Sinks {
		title := strings.Join(declaration.Types, ", ")
		if declaration.Stdout {
			title += ` with dir "-"`
		}
		text += "\n### Sinks of type " + title + "\n\n" + referenceHeader + reference(declaration.NewSettings(), "")
	}
	kit.Reference(t, "topology.md", text)
}

func reference(settings any, path string) (text string) {
	for _, key := range setting.Keys(settings) {
		name := join(path, key.Name)
		switch {
		case key.Value.Type() == reflect.TypeFor[[]Sink]():
		case key.Nested() != nil:
			text += reference(key.Nested(), name)
		case key.Tag.Get("doc") == "":
			text += reference(reflect.New(key.Value.Type().Elem()).Interface(), name+"[]")
		default:
			text += referenceRow(name, key.Tag)
		}
	}
	return text
}

func referenceRow(name string, tag reflect.StructTag) string {
	values := strings.ReplaceAll(tag.Get("oneof"), " ", ", ")
	if pattern := tag.Get("pattern"); pattern != "" {
		values = "`" + pattern + "`"
	}
	if least := tag.Get("min"); least != "" {
		values += " from " + least
	}
	if most := tag.Get("max"); most != "" {
		values += " up to " + most
	}
	initial := tag.Get("default")
	if tag.Get("required") != "" {
		initial = "required"
	}
	return fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, initial, strings.TrimSpace(values), tag.Get("doc"))
}
