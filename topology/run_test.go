package topology_test

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks"
	"mien/sinks/summary"
	"mien/topology"
	"mien/topology/spec"
)

func TestRunLeavesNoGoroutine(t *testing.T) {
	s, err := spec.Parse(t.TempDir()+"/t.yaml", []byte("sinks: [{dir: out}]\nhttp: ':0'\nsources: [{url: absent}, {url: '"+kit.Sample(t, kit.Group)+"'}]"))
	require.NoError(t, err)
	plan, err := s.Stages.Plan()
	require.NoError(t, err)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())

	tally := summary.New(plan.Run.Labels)
	statuses := make(chan codecs.Status, 2)
	options := topology.Options{Stages: topology.Stages(), Plan: plan, Log: slog.New(slog.DiscardHandler)}
	options.Sinks = []sinks.Sink{sinks.Func(tally.Write)}
	options.Ended = func(_ string, o codecs.Outcome) { statuses <- o.Status }
	options.Progress = func(int, int) {}
	require.NoError(t, topology.Run(t.Context(), s, options))
	require.ElementsMatch(t, []codecs.Status{codecs.Complete, codecs.Failed}, []codecs.Status{<-statuses, <-statuses})
	require.Equal(t, []int{1, 5, 5}, []int{tally.Frames, tally.Faces, tally.Tracks})
}

func TestGraphKeepsNamesAsText(t *testing.T) {
	s, err := spec.Parse("t.yaml", []byte(`{nats: "nats://broker", sinks: [{dir: out}], sources: [{name: '"]) <b>', url: a.mp4}]}`))
	require.NoError(t, err)
	require.Equal(t, `flowchart LR
  source0(["#34;#93;#41; #60;b#62;"]) --> decode
  decode -->|"mien.default.detect.#62;"| detect
  detect ==>|"mien.default.landmarks"| landmarks
  landmarks ==>|"mien.default.describe"| describe
  describe ==>|"mien.default.infer"| infer
  infer ==>|"mien.default.temporal.#42;"| temporal
  temporal ==>|"mien.default.sinks"| sinks
  sinks --> sink0[("arrow#58; out")]
`, topology.Graph(s))
}
