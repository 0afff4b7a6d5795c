package codecs_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
)

// crowd returns a frame whose patches are noise, which nothing can compress.
func crowd(seq int64, faces int) *codecs.Frame {
	f := &codecs.Frame{Envelope: codecs.Envelope{Run: "r", Stream: "s", Seq: seq}, Name: "name \xff", Index: seq, PTS: 0.1}
	noise := rand.NewChaCha8([32]byte{byte(seq)})
	for i := range faces {
		patch := &codecs.Patch{Grey: codecs.NewPlane(192, 192), ToFrame: codecs.Shift(1, 2)}
		_, _ = noise.Read(patch.Grey.Pix)
		f.Faces = append(f.Faces, codecs.Face{Track: int64(i), Mesh: codecs.Mesh{Floats: make([]float32, 3*codecs.MeshPoints)}, Patch: patch})
	}
	return f
}

func pack(t require.TestingT, limit int, frames ...*codecs.Frame) [][]byte {
	messages, err := codecs.Pack(frames, limit)
	require.NoError(t, err)
	return messages
}

func cross(t require.TestingT, frames ...*codecs.Frame) []*codecs.Frame {
	return crossWithin(t, codecs.MaxMessage, frames...)
}

func crossWithin(t require.TestingT, limit int, frames ...*codecs.Frame) (arrived []*codecs.Frame) {
	for _, message := range pack(t, limit, frames...) {
		require.LessOrEqual(t, len(message), min(limit, codecs.MaxMessage))
		parts, err := codecs.Unpack(message)
		require.NoError(t, err)
		arrived = append(arrived, parts...)
	}
	return arrived
}

func TestFramesComeOutWholeAndOnceInAnyOrderOfArrival(t *testing.T) {
	var sent []*codecs.Frame
	for i, faces := range []int{0, 1, 100, 0, 23, 3} {
		sent = append(sent, crowd(int64(i+1), faces))
	}
	parts := cross(t, sent...)
	require.Greater(t, len(parts), len(sent))
	rapid.Check(t, func(t *rapid.T) {
		arrivals := slices.Concat(parts, rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "repeats"))
		rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)).Shuffle(len(arrivals), func(i, j int) { arrivals[i], arrivals[j] = arrivals[j], arrivals[i] })
		var order codecs.Order
		var got []*codecs.Frame
		for _, f := range arrivals {
			got = order.Push(got, f)
		}
		require.Len(t, got, len(sent))
		for i := range got {
			require.True(t, slices.Equal(codecs.Marshal(sent[i]), codecs.Marshal(got[i])))
		}
	})
}

func TestPartSplitsAgainAndOneFailedPartFailsTheFrame(t *testing.T) {
	parts := cross(t, crowd(1, 40))
	for i := range parts[0].Faces {
		parts[0].Faces[i].Inputs = make(codecs.Floats, 30_000)
	}
	parts[1].Fail(errors.New("no"))
	var order codecs.Order
	var got []*codecs.Frame
	for _, f := range cross(t, parts...) {
		got = order.Push(got, f)
	}
	require.Len(t, got, 1)
	require.Equal(t, "no", got[0].Failure)
	require.Empty(t, got[0].Faces)
}

func TestNewerEpochShutsOutTheOlder(t *testing.T) {
	at := func(epoch, seq int64) *codecs.Frame {
		return &codecs.Frame{Envelope: codecs.Envelope{Run: "r", Epoch: epoch, Seq: seq}}
	}
	var order codecs.Order
	var got []*codecs.Frame
	for _, f := range []*codecs.Frame{at(0, 1), at(0, 3), at(1, 2), at(0, 2), at(1, 1)} {
		got = order.Push(got, f)
	}
	require.Equal(t, []*codecs.Frame{at(0, 1), at(1, 1), at(1, 2)}, got)
}

func TestUnknownVersionIsRefused(t *testing.T) {
	message := pack(t, codecs.MaxMessage, crowd(1, 0))[0]
	message[0]++
	_, err := codecs.Unpack(message)
	require.ErrorIs(t, err, codecs.ErrVersion)
}

func TestMalformedFaceFailsItsFrame(t *testing.T) {
	malformed := crowd(1, 1)
	malformed.Faces[0].Patch.Grey.Height++
	require.Contains(t, cross(t, malformed)[0].Failure, "malformed")
}

func TestFaceThatFitsNoMessageIsAnError(t *testing.T) {
	frame := crowd(1, 3)
	_, err := codecs.Pack([]*codecs.Frame{frame}, 16<<10)
	require.ErrorIs(t, err, codecs.ErrTooLarge)

	frame.Faces[2].Inputs = make(codecs.Floats, codecs.MaxMessage)
	_, err = codecs.Pack([]*codecs.Frame{frame}, 64<<20)
	require.ErrorIs(t, err, codecs.ErrTooLarge)
	require.Empty(t, frame.Failure)
	require.Len(t, frame.Faces, 3)
}

func TestMessagesKeepToAnyLimit(t *testing.T) {
	frame := crowd(1, 30)
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(48<<10, 2<<20).Draw(t, "limit")
		var order codecs.Order
		var got []*codecs.Frame
		for _, part := range crossWithin(t, limit, frame) {
			got = order.Push(got, part)
		}
		require.Len(t, got, 1)
		require.True(t, slices.Equal(codecs.Marshal(frame), codecs.Marshal(got[0])))
	})
}

func TestFullestMessageOfNoiseKeepsToItsLimit(t *testing.T) {
	frame := crowd(1, 1)
	frame.Faces[0].Mesh = codecs.Mesh{}
	size := len(codecs.Marshal(frame))
	fitted := 0
	for limit := size - 4; limit < size+32; limit++ {
		if messages, err := codecs.Pack([]*codecs.Frame{frame}, limit); err == nil {
			require.LessOrEqual(t, len(messages[0]), limit)
			fitted++
		}
	}
	require.Positive(t, fitted)
}

func FuzzUnpack(f *testing.F) {
	frame := crowd(1, 1)
	frame.Faces[0].Patch.Grey, frame.Part = codecs.NewPlane(2, 2), &codecs.Part{Count: 1, Total: 2}
	f.Add(pack(f, codecs.MaxMessage, frame, crowd(2, 0))[0])
	f.Fuzz(func(t *testing.T, message []byte) {
		frames, err := codecs.Unpack(message)
		require.False(t, err != nil && frames != nil)
		var order codecs.Order
		for _, frame := range frames {
			for _, out := range order.Push(nil, frame) {
				require.Nil(t, out.Part)
			}
		}
	})
}

func TestAffineInverseUndoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := func(lo, hi float64) float64 { return rapid.Float64Range(lo, hi).Draw(t, "number") }
		a := codecs.Scaling(number(0.1, 9), -number(0.1, 9)).Then(codecs.Rotation(number(-4, 4))).Then(codecs.Shift(number(-99, 99), 7))
		p := codecs.Point{X: number(-99, 99), Y: number(-99, 99)}
		require.Less(t, a.Inverse().Apply(a.Apply(p)).Distance(p), 1e-9)
	})
}
