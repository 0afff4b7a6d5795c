package spec

import (
	"testing"

	"github.com/stretchr/testify/require"

	"mien/internal/setting"
	"mien/stages/temporal"
)

const withAreas = `sources:
  - {name: lobby, url: "rtsp://127.0.0.1/a", zones: {areas: {till: [[0, 0], [0.4, 0], [0.4, 1]], 7: [[0, 0], [1, 0], [1, 1]]}}}
  - {name: door, url: "rtsp://127.0.0.1/b"}
`

func TestRulesReachTheirStageAndChangeRows(t *testing.T) {
	digest := func(rules string) string {
		s, err := Parse("t.yaml", []byte(withAreas+"sinks: [{dir: out}]\nrules: "+rules))
		require.NoError(t, err)
		require.Len(t, SettingsOf[temporal.Settings](&s.Stages).Rules, len(s.Rules))
		require.Len(t, s.Sources[0].Filter().Zones.Areas["7"], 3)
		require.Empty(t, setting.Differences(s, s))
		return setting.Digest(setting.Chosen(s.RowValues()...))
	}
	require.Equal(t, setting.Digest(map[string]string{}), digest("[]"))
	require.NotEqual(t, digest(`[{name: a, zone: till, when: up}]`), digest(`[{name: a, zone: till, when: up, for: 1s}]`))
}

func TestMistakesInAreasRulesAndReceivers(t *testing.T) {
	_, err := Parse("t.yaml", []byte(withAreas+`  - {name: c, url: "rtsp://127.0.0.1/c", zones: {areas: {a: [[0, 0]], b: [], b: []}}}
  - {name: d, url: "rtsp://127.0.0.1/d", zones: {areas: [[0, 0]]}}
rules:
  - {name: a, camera: loby, when: up}
  - {name: b, camera: door, zone: till, when: up}
  - {name: b, when: up}
  - {name: c, when: "people >"}
  - name: d
    when: !up
sinks:
  - {type: webhook, url: "ftp://user:SECRET@127.0.0.1"}
  - {type: mqtt, url: "mqtt://127.0.0.1", tables: [faces]}
`))
	for _, want := range []string{
		"t.yaml:4: sources[2].zones.areas.a: must list 3 to 256 corners",
		"t.yaml:4: sources[2].zones.areas.b: is given twice",
		"t.yaml:5: sources[3].zones.areas: must be a mapping",
		"t.yaml:7: rules[0].camera: is not the name of a source",
		"t.yaml:8: rules[1].zone: is not among the zones.areas",
		"t.yaml:9: rules[2].name: is also the name of rules[1]",
		"t.yaml:10: rules[3].when: must be a condition",
		"t.yaml:12: rules[4].when: starts with !, which YAML takes for a tag; put quotes around it",
		"t.yaml:14: sinks[0].url: must start with http:// or https://",
		"t.yaml:15: sinks[1].tables: must list some of events",
	} {
		require.ErrorContains(t, err, want)
	}
	require.NotContains(t, err.Error(), "SECRET")
}
