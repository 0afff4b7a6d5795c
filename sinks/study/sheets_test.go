package study_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"mien/codecs"
	"mien/internal/synthetic"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
	"mien/sinks/study"
)

// lab has ten seconds of one face for each name. In the nth recording, counted from 1, it smiles in second n.
func lab(t *testing.T, names ...string) *results.Folder {
	return synthetic.Store(t, format.Arrow, func(write func(...*codecs.Frame)) {
		for n, name := range names {
			for i := range 100 {
				happiness := map[bool]float32{true: 1}[i/10 == n+1]
				write(synthetic.Frame(name, i, synthetic.Face(1, codecs.Box{W: 99, H: 99}, happiness)))
			}
		}
	})
}

// withFiles writes files to a new working folder, and reads the design.
func withFiles(t *testing.T, folder *results.Folder, design study.Design, files map[string]string, columns ...string) ([][]any, error) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		kit.Write(t, name, text)
	}
	design.Baseline = 1
	return cellsOf(t, folder, design, (*study.Study).Write, columns...)
}

var (
	ownColumns = []string{"stimulus", "onset", "offset", "p_happiness"}
	// ownSmiles is what they hold if each of two participants gets the trial in which they smile, and no other.
	ownSmiles = [][]any{{"joke", 1.0, 2.0, 1.0}, {"joke", 2.0, 3.0, 1.0}}
)

func TestTheUsualSpellingsGiveEachParticipantTheirOwnTrials(t *testing.T) {
	folder := lab(t, "P1.mp4", "P10.mp4")
	for _, header := range []string{"subject_id", "ID", "Video file", "Participant ID", "subject_nr", "PID", "Recording", "fileName"} {
		rows, err := summarize(t, folder, header+",stimulus,onset,offset\nP1,joke,1,2\nP10,joke,2,3", "", ownColumns...)
		require.NoError(t, err, header)
		require.Equal(t, ownSmiles, rows, header)
	}
	for _, sheet := range []string{
		"subject,stimulus,onset (ms),offset (ms)\nP1,joke,1000,2000\nP10,joke,2000,3000",
		"subject,stimulus,Onset_ms,duration\nP1,joke,1000,1000\nP10,joke,2000,1000",
		"subject,stimulus,ONSETMS,Duration [s]\nP1,joke,1000,1\nP10,joke,2000,1",
		"subject,stimulus,Start time,End time\nP1,joke,1000 ms,0:02\nP10,joke,2s,3000ms",
		"subject\tstimulus\tonset\toffset\tduration\nP1\tjoke\t1\t2\t1\nP10\tjoke\t2\tn/a\t1",
	} {
		rows, err := summarize(t, folder, sheet, "", ownColumns...)
		require.NoError(t, err, sheet)
		require.Equal(t, ownSmiles, rows, sheet)
	}
}

func TestAColumnThatMightChangeTheResultIsNeverPassedOver(t *testing.T) {
	folder := lab(t, "P1.mp4", "P10.mp4")
	for sheet, message := range map[string]string{
		"Proband,stimulus,onset,offset\nP1,a,1,2\nP10,a,2,3":     `--column "participant=Proband"`,
		"testSubject,stimulus,onset,offset\nA,a,1,2\nB,a,2,3":    `--column "participant=testSubject"`,
		"who,stimulus,onset,offset\nA,a,1,3\nB,a,2,4":            `"a" is shown twice at once`,
		"ID,stimulus,onset,offset\n1,a,1,2":                      `--column participant= sets the column "ID" aside`,
		"subject,pid,stimulus,onset,offset\nP1,P10,a,1,2":        `two columns could be the participant`,
		"stimulus,onset,offset,Onset\na,1,2,3":                   `two columns could be the onset`,
		"stimulus,onset,offset,duration\na,1,5,2":                "do not add up",
		"stimulus,onset,offset\na,5,1005\nb,2000,3000":           "may be milliseconds",
		"stimulus,onset,duration\na,1,0":                         "--trial-length",
		"stimulus,onset\na,1":                                    "--trial-length",
		"stimulus,onset (min),offset\na,1,2":                     "no column is known as the onset",
		"stimulus,onset,offset\na,1,2\nb,,3":                     "sheet.csv:3: onset is empty",
		"picture,when\na,1":                                      "--column ROLE=HEADER",
		"stimulus,onset,offset,Condition,condition\na,1,2,b,c\n": `two columns are named`,
	} {
		_, err := summarize(t, folder, sheet, "")
		require.ErrorContains(t, err, message, sheet)
	}
	people := meeting(t, format.Arrow)
	for _, header := range []string{"track id", "Track_ID", "Track #", "person id"} {
		rows, err := summarize(t, people, "", "participant,"+header+"\nBen,3", "p_happiness")
		require.NoError(t, err)
		require.Equal(t, [][]any{{0.25}}, rows, header)
	}
	for _, header := range []string{"face id", "Mien track", "x1 box", "offset"} {
		_, err := summarize(t, people, "", "participant,"+header+"\nBen,3")
		require.ErrorContains(t, err, fmt.Sprintf("the column %q may name", header))
	}
}

func TestLogsAsTheirProgramsSaveThem(t *testing.T) {
	const bids = "onset\tduration\ttrial_type\tresponse_time\n%d\t1.0\tjoke\tn/a\n"
	const psychoPy = "\uFEFFimageFile,trials.thisN,welcome.started,fixation.started,image.started,image.stopped,participant,psychopyVersion,\n" +
		",,0.01,,,,%[1]s,2025.1.1,\njoke,0,,0.5,%[2]d.0,%[3]d.0,%[1]s,2025.1.1,\n,,,,,,%[1]s,2025.1.1,\n"
	plain, inBIDS := lab(t, "P1.mp4", "P10.mp4"), lab(t, "sub-1/beh/sub-1_task-a_video.mp4", "sub-10/beh/sub-10_task-a_video.mp4")
	for name, c := range map[string]struct {
		folder *results.Folder
		design study.Design
		files  map[string]string
	}{
		"a BIDS data set": {inBIDS, study.Design{Events: []string{"."}, Participants: "participants.tsv"}, map[string]string{
			"participants.tsv":                    "participant_id\tage\nsub-1\t20\nsub-10\tn/a\n",
			"sub-1/beh/sub-1_task-a_events.tsv":   fmt.Sprintf(bids, 1),
			"sub-10/beh/sub-10_task-a_events.tsv": fmt.Sprintf(bids, 2),
		}},
		"a file for each": {plain, study.Design{Events: []string{"logs/*.tsv"}}, map[string]string{
			"logs/p1_faces.tsv": fmt.Sprintf(bids, 1), "logs/P10_faces.tsv": fmt.Sprintf(bids, 2),
		}},
		"a folder for each": {plain, study.Design{Events: []string{"logs"}}, map[string]string{
			"logs/P1/log.tsv": fmt.Sprintf(bids, 1), "logs/P10/log.tsv": fmt.Sprintf(bids, 2), "logs/~$open.xlsx": "lock",
		}},
		"PsychoPy with a clock for each": {plain, study.Design{
			Events: []string{"data"}, Participants: "people.csv", ClockOffset: 30,
			Columns: map[string]string{"stimulus": "imageFile", "onset": "image.started"},
		}, map[string]string{
			"people.csv":            "participant,recording,clock offset (ms)\n001,P1,\n002,P10,-1000\n",
			"data/001_faces_10.csv": fmt.Sprintf(psychoPy, "001", 31, 32),
			"data/002_faces_11.csv": fmt.Sprintf(psychoPy, "002", 1, 2),
		}},
		"milliseconds with no end": {plain, study.Design{
			Events: []string{"a.csv"}, Unit: 0.001, TrialLength: 1, Columns: map[string]string{"participant": "VP", "onset": "Slide.OnsetTime"},
		}, map[string]string{"a.csv": "VP;Stimulus;Slide.OnsetTime\nP1;joke;1000\nP10;joke;2000\n"}},
	} {
		rows, err := withFiles(t, c.folder, c.design, c.files, ownColumns...)
		require.NoError(t, err, name)
		require.Equal(t, ownSmiles, rows, name)
	}

	rows, err := withFiles(t, inBIDS, study.Design{Events: []string{"sub-10_task-a_events.tsv"}},
		map[string]string{"sub-10_task-a_events.tsv": fmt.Sprintf(bids, 2)}, ownColumns...)
	require.NoError(t, err)
	require.Equal(t, ownSmiles[1:], rows, "one participant's log is not everyone's")

	logs := map[string]string{"logs/P1.tsv": fmt.Sprintf(bids, 1)}
	for file, message := range map[string]string{"logs/P2.tsv": "its name tells no participant", "logs/P1 copy.tsv": "both named after"} {
		files := maps.Clone(logs)
		files[file] = fmt.Sprintf(bids, 1)
		_, err = withFiles(t, plain, study.Design{Events: []string{"logs"}}, files)
		require.ErrorContains(t, err, message)
	}
	blank := "participant,stimulus,onset,offset\n,joke,1,2\n"
	_, err = withFiles(t, plain, study.Design{Events: []string{"."}}, map[string]string{"a.csv": blank, "b.csv": blank})
	require.ErrorContains(t, err, "its name tells no participant")
	for message, columns := range map[string]map[string]string{
		`any of ["fixation.started" "image.started"] could be the onset`: {"stimulus": "imageFile"},
		"no column is known as the stimulus":                             nil,
		"--column offset=end: no sheet":                                  {"stimulus": "imageFile", "onset": "image.started", "offset": "end"},
	} {
		_, err = withFiles(t, plain, study.Design{Events: []string{"a.csv"}, Columns: columns},
			map[string]string{"a.csv": fmt.Sprintf(psychoPy, "P1", 1, 2)})
		require.ErrorContains(t, err, message)
	}
}

func TestAWorkbookWithATabForEachParticipant(t *testing.T) {
	book, path := excelize.NewFile(), t.TempDir()+"/study.xlsx"
	for tab, lines := range map[string][][]any{
		"people": {{"Name", "Video"}, {"Ada", "P1"}, {"Ben", "P10"}},
		"Ada":    {{"Stimulus", "Onset", "Duration"}, {"joke", 1, 1}},
		"P10":    {{"Stimulus", "Onset", "Duration"}, {"joke", 2, 1}},
	} {
		_, err := book.NewSheet(tab)
		require.NoError(t, err)
		for i, line := range lines {
			require.NoError(t, book.SetSheetRow(tab, fmt.Sprint("A", i+1), &line))
		}
	}
	require.NoError(t, book.SaveAs(path))
	rows, err := withFiles(t, lab(t, "P1.mp4", "P10.mp4"), study.Design{Events: []string{path}, Participants: path}, nil, ownColumns...)
	require.NoError(t, err)
	require.Equal(t, ownSmiles, rows)
}

func TestOtherColumnsAreCarriedThrough(t *testing.T) {
	const events = "Trial,stimulus,onset,offset,Condition,valence,empty\n01,joke,1,2,=fun,positive,\n"
	const people = "participant,recording,Height,condition\nAda,P1,170,control\n"
	rows, err := summarize(t, lab(t, "P1.mp4", "P10.mp4"), events, people,
		"Trial", "Condition", "sheet_valence", "valence", "Height", "sheet_condition")
	require.NoError(t, err)
	require.Equal(t, [][]any{{"01", "=fun", "positive", 1.0, "170", "control"}, {"01", "=fun", "positive", 0.0, nil, nil}}, rows)
}

func TestTrialsThatARecordingMissesAreNoted(t *testing.T) {
	events := kit.Write(t, t.TempDir()+"/a.csv", "subject,stimulus,onset,offset\nP1,a,1,2\nP1,b,60,65\n")
	people := kit.Write(t, t.TempDir()+"/a.csv", "participant,recording,clock_offset\nP1,P1,0\nP10,P10,n/a\n")
	s, err := study.Read(lab(t, "P1.mp4", "P10.mp4"), study.Design{Events: []string{events}, Participants: people, Baseline: 1})
	require.NoError(t, err)
	notes := strings.Join(s.Accounts(), "\n")
	require.Contains(t, notes, "1 of 2 trials reach outside their recording")
	require.Contains(t, notes, "1 of 2 recordings have no clock offset")
	require.Contains(t, notes, "1 of 2 participants have no events")
}

func TestNumbersNameParticipantsHoweverTheyAreWritten(t *testing.T) {
	folder := lab(t, "001.mp4", "002.mp4")
	rows, err := summarize(t, folder, "subject,stimulus,onset,offset\n1,joke,1,2\n2.0,joke,2,3", "", ownColumns...)
	require.NoError(t, err)
	require.Equal(t, ownSmiles, rows)
	_, err = summarize(t, folder, "ID,stimulus,onset,offset\n1,joke,1,2\n2,pun,2,3", "")
	require.ErrorContains(t, err, `the column "ID" may number the rows`)
}
