package temporal

import (
	"math"

	"mien/codecs"
)

// Two things look like expressions that they are not: speech, which shapes the mouth as any of them do,
// and a lowered gaze, which looks like any but a smile. There an expression needs its action units.
const (
	// The gaze is lowered from this pitch of the head, in degrees, or from this AU45.
	loweredPitch, loweredLids = -12, 1
	// Below this pitch the brows hide the eyes, and seem to frown.
	bowedPitch = -30
	// hold is the seconds for which an episode that was ever in doubt must be beyond it. It outlasts a syllable.
	hold = 0.4

	happiness = "happiness"
)

// signs has the action units that bear an expression out, and the sum that they must reach. Speech moves
// the mouth's units, so only those of a smile and of a pout are among them.
var signs = map[string]struct {
	units []int
	sum   float32
}{
	happiness:  {[]int{codecs.AU12}, 1.5},
	"sadness":  {[]int{codecs.AU04, codecs.AU07, codecs.AU15}, 1},
	"anger":    {[]int{codecs.AU04}, 1},
	"disgust":  {[]int{codecs.AU04, codecs.AU07}, 1},
	"surprise": {[]int{codecs.AU02, codecs.AU05}, 1},
	"fear":     {[]int{codecs.AU01, codecs.AU05}, 1},
}

func lidsLowered(face *codecs.Face) bool { return face.Units[codecs.AU45] > loweredLids }

func lowered(face *codecs.Face) bool { return face.Pose.Pitch < loweredPitch || lidsLowered(face) }

// doubtful reports whether speech or a lowered gaze may be all that there is to an expression. A label
// with no known signs, such as one of a user's own model, is never in doubt.
func doubtful(face *codecs.Face, emotion string, midWord bool) bool {
	sign, known := signs[emotion]
	switch {
	case !known, !midWord && (emotion == happiness || !lowered(face)):
		return false
	case emotion != happiness && face.Pose.Pitch < bowedPitch:
		return true
	}
	var sum float32
	for _, unit := range sign.units {
		if v := face.Units[unit]; !math.IsNaN(float64(v)) {
			sum += v
		}
	}
	return sum < sign.sum
}

// trust follows whether an episode can be believed.
type trust struct {
	// doubted is set once a frame was in doubt, and held once frames beyond doubt have lasted for hold.
	doubted, held bool
	// since is the pts from which no frame was in doubt.
	since float64
}

func (t *trust) read(inDoubt bool, pts float64) {
	if inDoubt {
		t.doubted = true
		t.since = pts
	}
	t.held = t.held || pts-t.since >= hold
}

func (t *trust) believed() bool { return t.held || !t.doubted }
