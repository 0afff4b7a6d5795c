package monitor

import (
	"bytes"
	"image"
	"image/jpeg"
	"testing"

	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/stages/decode"
)

func TestPreviewIsSmallUprightAndInColour(t *testing.T) {
	// Each clip is stored blue, with a red top left quarter.
	clip := func(name, size, format string) string {
		return kit.FFmpeg(t, name, "-f", "lavfi", "-i", "color=blue:d=0.04,format=yuv444p,scale="+size+",setsar=1,drawbox=0:0:iw/2:ih/2:red:fill",
			"-pix_fmt", format, "-preset", "ultrafast")
	}
	wide := clip("wide.mp4", "1280:720", "yuv420p")
	for path, want := range map[string]struct{ size, red image.Point }{
		wide:                                     {image.Pt(640, 360), image.Pt(160, 90)},
		clip("odd.mp4", "333:187", "yuv444p"):    {image.Pt(332, 186), image.Pt(80, 45)},
		clip("full.jpg", "1000:100", "yuvj422p"): {image.Pt(640, 64), image.Pt(160, 16)},
		clip("thin.png", "2:2000", "rgb24"):      {image.Pt(2, 640), image.Pt(-1, -1)},
		kit.FFmpeg(t, "turned.mp4", "-display_rotation", "90", "-i", wide, "-c", "copy"): {image.Pt(360, 640), image.Pt(90, 480)},
	} {
		frame, err := decode.OneFrame(t.Context(), path, 0)
		require.NoError(t, err)
		file, err := preview(frame)
		frame.DropPicture()
		require.NoError(t, err, path)
		picture, err := jpeg.Decode(bytes.NewReader(file))
		require.NoError(t, err)
		require.Equal(t, want.size, picture.Bounds().Size(), path)
		colour := func(at image.Point) []uint32 {
			r, g, b, _ := picture.At(at.X, at.Y).RGBA()
			return []uint32{r >> 8, g >> 8, b >> 8}
		}
		if want.red.X >= 0 {
			require.InDeltaSlice(t, []uint32{255, 0, 0}, colour(want.red), 8, path)
			require.InDeltaSlice(t, []uint32{0, 0, 255}, colour(want.size.Sub(want.red)), 8, path)
		}
	}
}
