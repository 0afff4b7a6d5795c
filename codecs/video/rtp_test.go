package video

import (
	"bytes"
	"testing"

	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/pion/rtp"
	"github.com/stretchr/testify/require"
)

// NAL units of H.264.
var (
	parameters           = []byte{0x67, 0x42, 0x1e}
	keySlice             = []byte{0x65, 0x88, 0x01}
	firstSlice, endSlice = []byte{0x41, 0x9a, 0x02}, []byte{0x41, 0x40, 0x03}
)

func trackOf(t testing.TB, f format.Format, frames *[]compressed) *track {
	session := &description.Session{Medias: []*description.Media{{Formats: []format.Format{&format.Opus{}}}, {Formats: []format.Format{f}}}}
	chosen, err := chooseTrack(session, func(frame compressed) { *frames = append(*frames, frame) })
	require.NoError(t, err)
	return chosen
}

func TestFramesEndWhateverTheMarkers(t *testing.T) {
	const wrap = 1<<32 - 4000
	pictures := [][][]byte{{parameters, keySlice, endSlice}, {firstSlice, endSlice}, {firstSlice, endSlice}, {firstSlice, endSlice}}
	for name, test := range map[string]struct {
		marked func(last bool) bool
		// whole counts the pictures that come whole, and late those that wait for the next.
		whole, late int
	}{
		"on the last slice": {func(last bool) bool { return last }, 4, 0},
		"none":              {func(bool) bool { return false }, 3, 1},
		"on every unit":     {func(bool) bool { return true }, 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var frames []compressed
			video := trackOf(t, &format.H264{}, &frames)
			for i, units := range pictures {
				for j, unit := range units {
					video.add(&rtp.Packet{Header: rtp.Header{Timestamp: uint32(wrap + 3000*i), Marker: test.marked(j == len(units)-1)}, Payload: unit})
				}
			}
			require.True(t, frames[0].key)
			require.True(t, bytes.HasPrefix(frames[0].data, annexB(nil, parameters, keySlice)))
			end := len(pictures) - test.late
			for i, frame := range frames[len(frames)-test.whole:] {
				number := end - test.whole + i
				require.Equal(t, compressed{annexB(nil, pictures[number]...), number == 0, frames[0].stamp + 3000*int64(number)}, frame)
			}
		})
	}
}

func FuzzRTP(f *testing.F) {
	f.Add(keySlice, []byte{0x7c, 0x85, 0x88}, true)
	f.Add([]byte{0x18, 0, 1, 0x65}, []byte{0x26}, false)
	f.Fuzz(func(t *testing.T, first, second []byte, marker bool) {
		for _, kind := range []format.Format{&format.H264{}, &format.H265{}, &format.MJPEG{}, &format.MPEG4Video{}} {
			var frames []compressed
			video := trackOf(t, kind, &frames)
			for i, payload := range [][]byte{first, second, first} {
				video.add(&rtp.Packet{Header: rtp.Header{SequenceNumber: uint16(i), Marker: marker}, Payload: payload})
			}
			for _, frame := range frames {
				require.NotEmpty(t, frame.data)
			}
		}
	})
}
