package study_test

import (
	"io"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/study"
)

func TestEachMeasureOfATrial(t *testing.T) {
	const happiness, sadness = 1, 3
	eyes := 0
	for codecs.Units[eyes].Name != "au45" {
		eyes++
	}
	for step, blinkRate := range map[int]any{1: 30.0, 2: nil} {
		folder := synthetic.Store(t, format.Arrow, func(write func(...*codecs.Frame)) {
			for i := 0; i < 100; i += step {
				face := synthetic.Face(1, codecs.Box{W: 99, H: 99}, map[int]float32{10: 1, 34: 0.75, 36: 0.5}[i])
				face.Smooth = new(sadness) // from before the trial on, so that no episode starts in it
				if i >= 50 {
					face.Smooth = new(happiness)
				}
				face.Pose.Yaw = 10
				face.Speaking = new(i < 30)
				face.Units[0] = 2
				if i >= 40 {
					face.Units[0] = float32(math.NaN())
					face.Gaze = codecs.Floats{-5, 7}
				}
				if slices.Contains([]int{19, 20, 30, 31, 32, 50}, i) { // The first blink starts before the trial.
					face.Units[eyes] = codecs.EyesShut
				}
				write(synthetic.Frame("a.mp4", i, face))
			}
		})
		rows, err := summarize(t, folder, "stimulus,onset,offset\na,2,6", "", "time_sadness", "time_happiness", "time_fear",
			"peak_happiness", "latency_happiness", "yaw", "gaze_yaw", "speaking", "speaking_change", "au01", "arousal", "blink_rate")
		require.NoError(t, err)
		require.Equal(t, [][]any{{3.0, 1.0, 0.0, 0.75, 1.4, 10.0, -5.0, 0.25, -0.75, 2.0, nil, blinkRate}}, rows)
	}
}

func TestTimeCoursesAndGroups(t *testing.T) {
	folder := lab(t, "A.mp4", "B.mp4", "C.mp4")
	const sheet = "subject,stimulus,onset,offset,kind\nA,joke,1,2.5,fun\nB,joke,1,2.5,fun\nC,Joke,1,2.5,fun\nC,pun,3,4,fun\nC,joke,50,51,fun"
	design := study.Design{Events: []string{kit.Write(t, t.TempDir()+"/a.csv", sheet)}, Baseline: 0.5, Bin: 1, Courses: true}
	of := func(measure string, rows [][]any) [][]any {
		return slices.DeleteFunc(slices.Clone(rows), func(row []any) bool { return row[0] != measure })
	}

	rows, err := cellsOf(t, folder, design, (*study.Study).WriteCourses, "participant", "time", "usable", "p_happiness")
	require.NoError(t, err)
	require.Equal(t, [][]any{{"B.mp4", -0.5, 1.0, 0.0}, {"B.mp4", 0.0, 1.0, 0.0}, {"B.mp4", 1.0, 1.0, 1.0}}, of("B.mp4", rows))

	// With three participants, an interval is the mean ± 4.302653 standard errors.
	rows, err = cellsOf(t, folder, design, (*study.Study).WriteCurves, "measure", "stimulus", "time", "n", "mean", "high")
	require.NoError(t, err)
	require.Equal(t, [][]any{
		{"p_happiness", "joke", -0.5, 3.0, 0.0, 0.0},
		{"p_happiness", "joke", 0.0, 3.0, 0.333333, 1.767551},
		{"p_happiness", "joke", 1.0, 3.0, 0.333333, 1.767551},
		{"p_happiness", "pun", -0.5, 1.0, 0.0, nil},
		{"p_happiness", "pun", 0.0, 1.0, 1.0, nil},
	}, of("p_happiness", rows))

	design.By = []string{"Kind"}
	rows, err = cellsOf(t, folder, design, (*study.Study).WriteGroup, "measure", "Kind", "n", "mean", "sd", "low", "high")
	require.NoError(t, err)
	require.Equal(t, [][]any{{"p_happiness", "fun", 3.0, 0.5, 0.166667, 0.085977, 0.914023}}, of("p_happiness", rows))
	require.Equal(t, [][]any{{"arousal", "fun", 0.0, nil, nil, nil, nil}}, of("arousal", rows))

	design.By = []string{"age"}
	_, err = study.Read(folder, design)
	require.ErrorContains(t, err, `--by "age" is not among ["stimulus" "kind"]`)
}

// BenchmarkPassersBy takes a time in proportion to the tracks, whether each is a person or the folder does not tell.
func BenchmarkPassersBy(b *testing.B) {
	for _, people := range []bool{false, true} {
		for _, tracks := range []int{10_000, 100_000} {
			folder := synthetic.Store(b, format.Arrow, func(write func(...*codecs.Frame)) {
				for i := range tracks {
					id := int64(i + 1)
					frame := synthetic.Frame("lobby.mp4", i, synthetic.Face(id, codecs.Box{W: 99, H: 99}, 0.5))
					frame.Episodes = []codecs.Episode{{Track: id, Emotion: "fear", Start: frame.PTS, Apex: frame.PTS}}
					if people {
						frame.Tracks = []codecs.Track{{ID: id, Person: id}}
					}
					write(frame)
				}
			})
			b.Run("people="+strconv.FormatBool(people)+"/"+strconv.Itoa(tracks), func(b *testing.B) {
				for b.Loop() {
					s, err := study.Read(folder, study.Design{})
					require.NoError(b, err)
					require.NotEmpty(b, s.Accounts())
					require.NoError(b, s.Write(io.Discard, format.Arrow))
				}
			})
		}
	}
}
