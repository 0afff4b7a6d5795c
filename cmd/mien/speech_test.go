package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
)

// With -v these tests print the figures of docs/behaviour.md on speech and a lowered gaze.

// stretch is a time of one track, in seconds.
type stretch struct{ from, to float64 }

// talk is model-labelled, from the sound where a clip has any and else from contact sheets of the mouth.
// What was unclear is in neither list.
type talk struct {
	clip string
	// right is set where it is about the face on the right. Otherwise it is about the leftmost.
	right          bool
	speech, silent []stretch
}

// score counts the whole seconds in some stretches, and those in which most frames have speaking as wanted.
// A stretch of under a second counts as one.
func score(rows []kit.Row, stretches []stretch, want bool) (right, seconds float64) {
	for _, s := range stretches {
		for from := s.from; from == s.from || from+1 <= s.to; from++ {
			var frames, agreeing float64
			for _, row := range rows {
				if pts := row.Num("pts"); pts >= from && pts < min(from+1, s.to) && row["speaking"] != nil {
					frames++
					agreeing += count(row["speaking"] == want)
				}
			}
			seconds++
			right += count(2*agreeing > frames)
		}
	}
	return right, seconds
}

func TestTrialSpeaking(t *testing.T) {
	kit.NeedLong(t)
	// The thresholds were chosen on the first list, and not on the second.
	for name, talks := range map[string][]talk{
		"chosen on": {
			{clip: "videos/talker-1.mpg", speech: []stretch{{1, 2.1}}, silent: []stretch{{0, 1}, {2.1, 3}}},
			{clip: "videos/talker-2.mpg", speech: []stretch{{0.5, 2}}, silent: []stretch{{0, 0.5}, {2, 3}}},
			{clip: "videos/talker-3.mpg", speech: []stretch{{0.45, 2}}, silent: []stretch{{0, 0.45}, {2, 3}}},
			{clip: "videos/one-face-720p.mp4", speech: []stretch{{2.8, 3.8}}, silent: []stretch{{0.5, 2}, {12, 17}}},
			{clip: "videos/three-faces-720p.mp4", silent: []stretch{{0, 9}}},
		},
		"held out": {
			{clip: "crema-d/1001_DFA_ANG_XX.flv", speech: []stretch{{0.4, 1.5}}, silent: []stretch{{0, 0.4}}},
			{clip: "crema-d/1001_DFA_DIS_XX.flv", speech: []stretch{{0.6, 1.6}}, silent: []stretch{{0, 0.6}}},
			{clip: "crema-d/1001_DFA_FEA_XX.flv", speech: []stretch{{0.6, 1.4}}, silent: []stretch{{0, 0.6}}},
			{clip: "crema-d/1001_DFA_HAP_XX.flv", speech: []stretch{{0.35, 1.25}}},
			{clip: "crema-d/1001_DFA_NEU_XX.flv", speech: []stretch{{0.4, 1.3}}, silent: []stretch{{0, 0.4}}},
			{clip: "crema-d/1001_DFA_SAD_XX.flv", speech: []stretch{{0.4, 1.3}}, silent: []stretch{{0, 0.4}}},
			{clip: "videos/two-children-720p.mp4", right: true, speech: []stretch{{3.7, 5.7}}, silent: []stretch{{0, 3}, {6, 7}}},
			{clip: "videos/expressions-360p.mp4", silent: []stretch{{0, 2}, {10, 19}}},
			{clip: "videos/small-face-signing.mkv", silent: []stretch{{0, 3}}},
			{clip: "videos/face-then-none-hevc.mov", silent: []stretch{{0, 2}}},
			{clip: "videos/two-heads-turning.gif", silent: []stretch{{0, 4}}},
		},
	} {
		var heard, spoken, calm, silent float64
		for _, talk := range talks {
			rows := talk.rows(t)
			right, seconds := score(rows, talk.speech, true)
			heard += right
			spoken += seconds
			right, seconds = score(rows, talk.silent, false)
			calm += right
			silent += seconds
		}
		t.Logf("%s: right in %.0f of %.0f seconds of speech, and in %.0f of %.0f without", name, heard, spoken, calm, silent)
		assert.GreaterOrEqual(t, (heard+calm)/(spoken+silent), 0.9, name)
		assert.Greater(t, heard/spoken, 0.5, name)
	}
}

// rows returns those of the face that is meant, among the tracks that last through most of the clip.
func (c talk) rows(t *testing.T) []kit.Row {
	var tracks [][]kit.Row
	longest := 0
	for _, track := range kit.By[float64](kit.Rows(t, analysed(t, c.clip), "faces"), "track") {
		tracks = append(tracks, track)
		longest = max(longest, len(track))
	}
	tracks = slices.DeleteFunc(tracks, func(track []kit.Row) bool { return len(track) < longest/2 })
	slices.SortFunc(tracks, func(a, b []kit.Row) int { return int(mean(a, "x") - mean(b, "x")) })
	if c.right {
		return tracks[len(tracks)-1]
	}
	return tracks[0]
}

func TestSoberSpeechGivesNoEpisodeAndHappySpeechKeepsIts(t *testing.T) {
	t.Parallel()
	for _, clip := range []string{"videos/talker-1.mpg", "videos/talker-2.mpg", "videos/talker-3.mpg", "crema-d/1001_DFA_NEU_XX.flv"} {
		assert.Empty(t, kit.Rows(t, analysed(t, clip), "episodes"), clip)
	}
	happy := kit.Rows(t, analysed(t, "crema-d/1001_DFA_HAP_XX.flv"), "episodes")
	require.NotEmpty(t, kit.By[string](happy, "emotion")["happiness"])
}

func TestLoweredGazeGivesNoEpisode(t *testing.T) {
	t.Parallel()
	// One child looks down at her drawing and smiles, and the other looks down at it too.
	episodes := kit.By[string](kit.Rows(t, analysed(t, "videos/two-children-720p.mp4"), "episodes"), "emotion")
	assert.NotEmpty(t, episodes["happiness"])
	assert.Len(t, episodes, 1)

	// Each photo of a neutral head that is turned down by 15° or more is held for a second.
	photos := untrainedHeads(t, `-(15|30|60)[+-](0|15|30)`)
	list := ""
	for _, photo := range photos {
		list += "file '" + photo + "'\nduration 1\n"
	}
	clip := kit.FFmpeg(t, "down.mp4", "-f", "concat", "-safe", "0", "-i", kit.Write(t, t.TempDir()+"/list", list),
		"-vf", "fps=10", "-preset", "ultrafast")
	dir := analyse(t, clip)
	sad := slices.DeleteFunc(kit.Rows(t, dir, "faces"), func(r kit.Row) bool { return r["emotion"] != "sadness" || !usable(r) })
	episodes = kit.By[string](kit.Rows(t, dir, "episodes"), "emotion")
	t.Logf("%d heads: %.0f s read as sadness, which give %d episodes", len(photos), float64(len(sad))/10, len(episodes["sadness"]))
	assert.LessOrEqual(t, len(episodes["sadness"]), len(photos)/20)
}
