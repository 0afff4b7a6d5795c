package rules

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
)

var labels = []string{"neutral", "happiness"}

func TestWrongConditionsSayWhy(t *testing.T) {
	for when, want := range map[string]string{
		"peeple >= 3":              "unknown name peeple, at character 1",
		"people":                   "expected bool",
		"people >= ":               "unexpected token",
		"people = 3":               "at character 8",
		"p_fear > 0.5":             "it can use attention, p_happiness, p_neutral, people, up, usable, valence",
		"up > 1":                   "mismatched types",
		"len(1..1000000000) > 0":   "unknown name len",
		strings.Repeat("(", 2_000): "limit of 1000",
	} {
		_, err := Compile(Rule{When: when}, labels)
		require.ErrorContains(t, err, want, when)
	}
}

func TestUnknownValuesAreNeitherHighNorLow(t *testing.T) {
	happy := codecs.Presence{People: 2, Usable: 1, Attention: 0.5, Mood: codecs.Mood{Means: codecs.Floats{0.2, 0.8}, Valence: new(float32(0.8))}}
	presences := []codecs.Presence{happy, {}, {Unknown: true}}
	for when, want := range map[string][]bool{
		"people == 0":                       {false, true, false},
		"people < 3 && usable < 3":          {true, true, false},
		"valence < 0.9":                     {true, false, false},
		"p_happiness > 0.5 and up":          {true, false, false},
		"attention < 0.6 or attention >= 1": {true, false, false},
	} {
		compiled, err := Compile(Rule{When: when}, labels)
		require.NoError(t, err)
		for i, presence := range presences {
			w := Watch{Compiled: compiled}
			require.Equal(t, want[i], w.Step(ValuesOf(presence, true, labels), 0.1), "%s of %+v", when, presence)
		}
	}
}

// changes returns the seconds at which a rule on up starts and ends.
func changes(t require.TestingT, wait, step, length float64, up func(at float64) bool) (at []float64) {
	compiled, err := Compile(Rule{When: "up", For: time.Duration(wait * float64(time.Second)), Clear: 3 * time.Second}, labels)
	require.NoError(t, err)
	w := Watch{Compiled: compiled}
	for i := range int(length / step) {
		if now := float64(i) * step; w.Step(ValuesOf(codecs.Presence{}, up(now), labels), step) {
			at = append(at, now)
		}
	}
	return at
}

func TestRuleStartsWithinAStepOrTwoOfItsTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wait, step := rapid.Float64Range(0, 20).Draw(t, "for"), rapid.Float64Range(0.1, 0.5).Draw(t, "step")
		at := changes(t, wait, step, 60, func(now float64) bool { return now >= 5 && now < 40 })
		require.Len(t, at, 2)
		require.InDelta(t, 5+wait+step, at[0], step+1e-5)
		require.InDelta(t, 43+step, at[1], step+1e-5)
	})
}

func TestRuleDoesNotFlap(t *testing.T) {
	everyOtherSecond := func(now float64) bool { return int(now)%2 == 0 }
	require.Empty(t, changes(t, 2, 0.1, 60, everyOtherSecond))
	require.Len(t, changes(t, 0, 0.1, 60, everyOtherSecond), 1)

	oneBlink := func(now float64) bool { return now < 15 || now > 15.15 }
	require.InDeltaSlice(t, []float64{21}, changes(t, 20, 0.1, 60, oneBlink), 0.2, "0.2 s is lost five times")
}
