package codecs_test

import (
	"fmt"
	"strings"
	"testing"

	"mien/codecs"
	kit "mien/internal/testkit"
)

func TestReferenceListsEveryColumn(t *testing.T) {
	var sections []string
	for _, table := range codecs.Tables(codecs.Run{Labels: []string{"LABEL"}, Descriptors: []string{"KIND"}}) {
		text := fmt.Sprintf("## %s\n\n%s\n\n| column | type | unit | meaning |\n| --- | --- | --- | --- |\n", table.Name, table.Doc)
		for _, c := range table.Columns {
			text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", c.Name, c.Type.Name(), c.Unit, c.Doc)
		}
		sections = append(sections, text)
	}
	kit.Reference(t, "analysis.md", strings.Join(sections, "\n"))
}
