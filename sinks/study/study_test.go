package study_test

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
	"mien/sinks/study"
)

// session has ten seconds of two recordings. In the first, Ada is calm for 2 s, smiles for 2 s, is
// lost for 2 s and comes back as another track, half smiling. A small bystander and a large portrait
// are always there. The second has no face.
func session(t *testing.T, f format.Format) *results.Folder {
	ada := codecs.Box{X: 500, Y: 200, W: 200, H: 200}
	return synthetic.Store(t, f, func(write func(...*codecs.Frame)) {
		for i := range 100 {
			portrait := synthetic.Face(3, codecs.Box{W: 300, H: 300}, 1)
			portrait.Static = true
			frame := synthetic.Frame("day 1/=P01.mp4", i, synthetic.Face(2, codecs.Box{X: 1000, Y: 100, W: 50, H: 50}, 0.25), portrait)
			switch {
			case i < 40:
				frame.Faces = append(frame.Faces, synthetic.Face(1, ada, float32(i/20)))
			case i >= 60:
				frame.Faces = append(frame.Faces, synthetic.Face(4, ada, 0.5))
			case i == 50:
				frame.Episodes = []codecs.Episode{{Track: 1, Emotion: "happiness", Start: 2, Apex: 3, End: 4}, {Track: 2, Emotion: "fear", Start: 2, Apex: 3, End: 4}}
			}
			write(frame, synthetic.Frame("day 2/P02.mp4", i))
		}
	})
}

func summarize(t *testing.T, folder *results.Folder, events, participants string, columns ...string) (rows [][]any, err error) {
	design := study.Design{Baseline: 2}
	if events != "" {
		design.Events = []string{kit.Write(t, t.TempDir()+"/sheet.csv", events)}
	}
	if participants != "" {
		design.Participants = kit.Write(t, t.TempDir()+"/sheet.csv", participants)
	}
	return cellsOf(t, folder, design, (*study.Study).Write, columns...)
}

// cellsOf returns some columns of the table that write gives.
func cellsOf(t *testing.T, folder *results.Folder, design study.Design, write func(*study.Study, io.Writer, format.Format) error,
	columns ...string,
) (rows [][]any, err error) {
	s, err := study.Read(folder, design)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	require.NoError(t, write(s, &text, format.JSONL))
	for decoder := json.NewDecoder(&text); decoder.More(); {
		var row map[string]any
		require.NoError(t, decoder.Decode(&row))
		var cells []any
		for _, column := range columns {
			require.Contains(t, row, column)
			cells = append(cells, row[column])
		}
		rows = append(rows, cells)
	}
	return rows, nil
}

func TestMainFaceCarriesOnAcrossALostTrackInEveryFormat(t *testing.T) {
	for _, f := range []format.Format{format.Arrow, format.Parquet, format.CSV, format.JSONL} {
		rows, err := summarize(t, session(t, f), "", "", "participant", "offset", "usable", "p_happiness", "episodes", "episodes_fear")
		require.NoError(t, err)
		require.Equal(t, [][]any{{"day 1/=P01.mp4", 10.0, 0.8, 0.5, 1.0, 0.0}, {"day 2/P02.mp4", 10.0, 0.0, nil, nil, nil}}, rows, f)
	}
}

func TestTrialsAndBaselines(t *testing.T) {
	const events = "Participant;Stimulus;Onset;Offset\n=p01;joke;2;0:04\n=P01.MP4;away;4,5;5,5\n=P01;edge;1,95;2,15\nday 2\\P02;joke;2;4\n"
	rows, err := summarize(t, session(t, format.Arrow), events, "", "stimulus", "usable", "p_happiness", "p_happiness_change", "baseline_usable", "episodes_happiness")
	require.NoError(t, err)
	require.Equal(t, [][]any{
		{"joke", 1.0, 1.0, 1.0, 1.0, 1.0}, {"away", 0.0, nil, nil, 0.75, nil}, {"edge", 1.0, 0.75, 0.75, 0.975, 1.0}, {"joke", 0.0, nil, nil, 0.0, nil},
	}, rows)
}

func TestMeansGoByTimeAndNotByFrames(t *testing.T) {
	folder := synthetic.Store(t, format.Arrow, func(write func(...*codecs.Frame)) {
		for i, pts := range []float64{0, 0.1, 0.2, 0.3, 0.9} {
			frame := synthetic.Frame("a.mp4", i, synthetic.Face(1, codecs.Box{W: 99, H: 99}, map[float64]float32{0.3: 1}[pts]))
			frame.PTS = pts
			write(frame)
		}
	})
	rows, err := summarize(t, folder, "", "", "p_happiness")
	require.NoError(t, err)
	require.Equal(t, [][]any{{0.6}}, rows)
}

func TestSheetNamesTracksRegionsAndRecordings(t *testing.T) {
	const people = "participant,recording,track,x,y,w,h\nAda,=P01,1\nada,=P01,4\nBen,=P01,,900,0,380,720\nCy,P02\n"
	rows, err := summarize(t, session(t, format.Arrow), "event,start,end\nall,0,10", people, "participant", "usable", "p_happiness", "episodes_fear")
	require.NoError(t, err)
	require.Equal(t, [][]any{{"Ada", 0.8, 0.5, 0.0}, {"Ben", 1.0, 0.25, 1.0}, {"Cy", 0.0, nil, nil}}, rows)
}

func TestMistakesInSheetsAreNamed(t *testing.T) {
	folder := session(t, format.Arrow)
	for message, sheets := range map[string][2]string{
		`sheet.csv:2: no recording is named "P03"`:   {"recording,stimulus,onset,offset\nP03,a,1,2"},
		`no participant is named "Ada"`:              {"participant,stimulus,onset,offset\nAda,a,1,2"},
		"sheet.csv:3: some rows name a recording":    {"recording,stimulus,onset,offset\nP02,a,1,2\n,b,3,4"},
		"no event lies within its recording":         {"stimulus,onset,offset\na,20,22\nb,30,40"},
		"may be milliseconds":                        {"stimulus,onset,offset\na,0,2000\nb,3000,4000"},
		"offset after it":                            {"stimulus,onset,offset\na,2,2"},
		"has no rows":                                {"stimulus,onset,offset\n"},
		`has no track "9"`:                           {"", "participant,recording,track\nAda,=P01,9"},
		"is already Ada":                             {"", "participant,recording\nAda,=P01\nBen,=P01"},
		"in pixels, and this one has no room for a ": {"", "participant,recording,x,y,w,h\nAda,=P01,0,0,0.5,1"},
	} {
		_, err := summarize(t, folder, sheets[0], sheets[1])
		require.ErrorContains(t, err, message)
		require.ErrorAs(t, err, &study.SheetError{})
	}
}

// meeting has twenty seconds in which Ada and Ben take turns in one place, someone passes for a second, and a
// portrait hangs on the wall.
func meeting(t *testing.T, f format.Format) *results.Folder {
	tracks := []codecs.Track{{ID: 1, Person: 1}, {ID: 2, Person: 2}, {ID: 3, Person: 3}, {ID: 4, Person: 2}, {ID: 5, Person: 5}}
	return synthetic.Store(t, f, func(write func(...*codecs.Frame)) {
		for i := range 200 {
			portrait := synthetic.Face(1, codecs.Box{W: 300, H: 300}, 1)
			portrait.Static = i > 40
			turn := min(i/60, 2)
			speaker := synthetic.Face(int64(2+turn), codecs.Box{X: 500, Y: 200, W: 200, H: 200}, []float32{1, 0.25, 1}[turn])
			frame := synthetic.Frame("call.mp4", i, portrait, speaker)
			if i >= 190 {
				frame.Faces = append(frame.Faces, synthetic.Face(5, codecs.Box{X: 1000, W: 50, H: 50}, 0))
			}
			if i == 199 {
				frame.Tracks = tracks
			}
			write(frame)
		}
	})
}

func TestEachPersonWhoMattersGetsARowInEveryFormat(t *testing.T) {
	for _, f := range []format.Format{format.Arrow, format.Parquet, format.CSV, format.JSONL} {
		folder := meeting(t, f)
		rows, err := summarize(t, folder, "", "", "participant", "usable", "p_happiness")
		require.NoError(t, err)
		require.Equal(t, [][]any{{"call.mp4 #2", 0.7, 1.0}, {"call.mp4 #3", 0.3, 0.25}}, rows, f)
		s, err := study.Read(folder, study.Design{})
		require.NoError(t, err)
		require.Equal(t, []string{"call.mp4: #2 is tracks 2, 4; #3 is track 3; 2 of 5 tracks left out"}, s.Accounts())
	}
}

func TestSheetNamesPeople(t *testing.T) {
	folder := meeting(t, format.Arrow)
	for sheet, want := range map[string][][]any{
		"participant,person\nAda,2\nBen,#3\n5,5": {{"Ada", 0.7}, {"Ben", 0.3}, {"5", 0.05}},
		"participant\nAda":                       {{"Ada", 0.7}},
		"person,track\nBen,3\n2,4":               {{"Ben", 0.3}, {"2", 0.4}},
	} {
		rows, err := summarize(t, folder, "", sheet, "participant", "usable")
		require.NoError(t, err)
		require.Equal(t, want, rows, sheet)
	}
	for sheet, message := range map[string]string{
		"participant,person\nAda,4":                `has no person "4"`,
		"participant,person\n,2":                   "participant is empty",
		"participant,person,track\nAda,2,2":        "only one of",
		"participant,person,track\nAda,2,\nBen,,4": "track 4 of call.mp4 is already Ada",
	} {
		_, err := summarize(t, folder, "", sheet)
		require.ErrorContains(t, err, message)
	}
}
