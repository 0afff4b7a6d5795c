package detect

import (
	"math"

	"mien/codecs"
)

// sceneSeconds is the length of each scripted scene.
const sceneSeconds = 6

func wave(pts, period, phase float64) float64 { return math.Sin(2*math.Pi*pts/period + phase) }

// ease goes smoothly from 0 to 1, between two times.
func ease(pts, from, to float64) float64 {
	return (1 - math.Cos(math.Pi*min(max((pts-from)/(to-from), 0), 1))) / 2
}

// during goes from 0 to 1 at one time and back at another, each in so many seconds.
func during(pts, from, to, seconds float64) float64 {
	return ease(pts, from, from+seconds) - ease(pts, to, to+seconds)
}

var counter = codecs.Box{Y: 250, W: frameWidth, H: 110}

// scenes are scripts for a cast of four.
var scenes = map[string]func(pts float64) shot{
	"sway": func(pts float64) shot {
		return shot{roles: []role{
			{who: 0, x: 120 + 55*wave(pts, 1, 0), y: 150},
			{who: 1, x: 320 + 55*wave(pts, 1.3, 1), y: 160 + 15*wave(pts, 0.7, 0)},
			{who: 2, x: 520 + 55*wave(pts, 0.9, 2), y: 140},
		}}
	},
	"quick moves": func(pts float64) shot {
		return shot{roles: []role{
			{who: 3, x: 80 + 190*during(pts, 1, 3.3, 0.35), y: 120 + 90*during(pts, 2.1, 4.9, 0.25)},
			{who: 0, x: 560 - 170*during(pts, 1.7, 4.1, 0.3), y: 150},
		}}
	},
	"ducking": func(pts float64) shot {
		return shot{cover: counter, roles: []role{
			{who: 1, x: 150 + 70*ease(pts, 1.4, 2.2), y: 150 + 190*during(pts, 1, 2.2, 0.4)},
			{who: 2, x: 450, y: 160 + 190*during(pts, 1.9, 4.8, 0.5)},
		}}
	},
	"crossing": func(pts float64) shot {
		across := 380 * during(pts, 0.2, 3.4, 2.4)
		return shot{roles: []role{{who: 2, x: 130 + across, y: 150}, {who: 3, x: 510 - across, y: 154}}}
	},
	"milling about": func(pts float64) shot {
		return shot{cover: counter, roles: []role{
			{who: 3, x: 320 + 230*wave(pts, 5, 0), y: 125},
			{who: 0, x: 200 + 45*wave(pts, 1.2, 0), y: 140 + 200*during(pts, 3.6, 4.5, 0.35)},
			{who: 1, x: 400 + 130*wave(pts, 3.1, 1), y: 150 + 12*wave(pts, 0.8, 0)},
		}}
	},
	"cover": func(pts float64) shot {
		pillar := codecs.Box{X: -150 + 140*pts, W: 150, H: frameHeight}
		return shot{cover: pillar, roles: []role{{who: 0, x: 160, y: 150}, {who: 2, x: 420 + 10*wave(pts, 2, 0), y: 170}}}
	},
	"stranger": func(pts float64) shot {
		return shot{cover: counter, roles: []role{
			{who: 1, x: 300 + 200*ease(pts, 2, 3), y: 150 + 200*during(pts, 1.2, 4.6, 0.3)},
			{who: 3, x: 300, y: 350 - 200*ease(pts, 2.1, 2.4)},
		}}
	},
	"speaker view": func(pts float64) shot {
		return shot{roles: []role{{who: []int{0, 1, 2, 0, 3, 1}[int(pts)], x: 320, y: 150, tile: true}}}
	},
	"cuts": func(pts float64) shot {
		return []shot{
			{roles: []role{{who: 0, x: 200, y: 150}, {who: 3, x: 440, y: 150}}},
			{backdrop: 1, roles: []role{{who: 2, x: 200, y: 150}}},
			{roles: []role{{who: 3, x: 200, y: 170}}},
			{backdrop: 1, roles: []role{{who: 2, x: 420, y: 130}, {who: 0, x: 180, y: 160}}},
		}[int(pts/1.5)]
	},
	"return": func(pts float64) shot {
		return shot{roles: []role{
			{who: 2, x: 200 - 300*during(pts, 0.8, 4, 0.7), y: 150},
			{who: 1, x: 740 - 300*during(pts, 1.5, 3.6, 0.7), y: 150},
		}}
	},
	"swapped tiles": func(pts float64) (s shot) {
		for place, who := range [][]int{{0, 1, 2, 3}, {1, 0, 2, 3}, {3, 2, 0, 1}}[int(pts/2)] {
			s.roles = append(s.roles, role{who: who, x: 98 + 148*float64(place), y: 150, tile: true})
		}
		return s
	},
	"light": func(pts float64) shot {
		return shot{dim: 0.6*during(pts, 1.5, 3, 0.01) + 0.4*ease(pts, 4, 5), cover: counter, roles: []role{
			{who: 3, x: 200 + 15*wave(pts, 2, 0), y: 150},
			{who: 1, x: 440, y: 150 + 200*during(pts, 1, 2, 0.3)},
		}}
	},
	"expressions": func(pts float64) shot {
		skip := 3 * float64(int(pts/0.7)%2)
		return shot{roles: []role{{who: 0, x: 200, y: 150, skip: skip}, {who: 2, x: 440, y: 150, skip: skip}}}
	},
}

// half is a half of the set with known answers. No person is in both.
type half struct {
	casts [][]string
	// clips has the place of each person in some real clips, in shares of the frame. They keep to those places.
	clips map[string][]codecs.Point
	// londoner is the first of the London Set's people who are in this half, as is every second one from there.
	londoner int
}

// choosing set the thresholds, and reported was only scored.
var (
	choosing = half{
		casts: [][]string{
			{
				"videos/talker-1.mpg 0 1", "videos/expressions-360p.mp4 0 1", "videos/talker-3.mpg 0 1",
				"videos/two-heads-turning.gif 0 0.5",
			},
			{"london 0", "london 2", "london 4", "london 6"},
			{"pointing 1", "pointing 2", "pointing 3", "pointing 4"},
		},
		clips: map[string][]codecs.Point{
			"three-faces-720p.mp4":   {{X: 0.22, Y: 0.3}, {X: 0.62, Y: 0.35}, {X: 0.95, Y: 0.25}},
			"two-heads-turning.gif":  {{X: 0.2, Y: 0.4}, {X: 0.72, Y: 0.35}},
			"expressions-360p.mp4":   {{X: 0.7, Y: 0.5}},
			"small-face-signing.mkv": {{X: 0.5, Y: 0.3}},
		},
	}
	reported = half{
		casts: [][]string{
			{
				"videos/talker-2.mpg 0 1", "videos/one-face-720p.mp4 0.2 0.48", "videos/face-then-none-hevc.mov 0 1",
				"crema-d/1001_DFA_HAP_XX.flv 0 1",
			},
			{"london 1", "london 3", "london 5", "london 7"},
			{"pointing 5", "pointing 6", "pointing 7", "pointing 8"},
		},
		clips: map[string][]codecs.Point{
			"two-children-720p.mp4": {{X: 0.3, Y: 0.3}, {X: 0.7, Y: 0.25}},
			"five-faces-720p.mp4": {
				{X: 0.13, Y: 0.39}, {X: 0.43, Y: 0.1}, {X: 0.78, Y: 0.12}, {X: 0.53, Y: 0.47}, {X: 0.93, Y: 0.5},
			},
			"one-face-720p.mp4": {{X: 0.35, Y: 0.27}},
		},
		londoner: 1,
	}
)
