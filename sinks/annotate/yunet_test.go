package annotate

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gocv.io/x/gocv"

	"mien/codecs"
	"mien/codecs/video"
	kit "mien/internal/testkit"
	finder "mien/models/face"
	"mien/models/inference"
	"mien/stages/decode"
	"mien/stages/detect"
)

func videoAt(t *testing.T, path string) Video {
	return func(yield func(*codecs.Frame, error) bool) {
		file, err := decode.OpenFile(t.Context(), path, decode.Selection{}, 1)
		require.NoError(t, err)
		defer file.Close()
		for {
			frame, _ := file.Next()
			if frame == nil || !yield(frame, nil) {
				return
			}
		}
	}
}

// audit holds the blur against YuNet, a detector that Mien does not use. The blur gets no stored boxes.
type audit struct {
	t        *testing.T
	networks *finder.Networks
	yunet    gocv.FaceDetectorYN

	frames, faces int
	// missed names the faces in the source, and left those in the output, that are not under the blur.
	missed, left []string
	// blobs counts what YuNet takes for a face in the blur itself.
	blobs int
	// blurred sums the share of each frame that is blurred.
	blurred float64
}

func newAudit(t *testing.T) *audit {
	const score, overlap, most = 0.6, 0.3, 5000
	model := kit.Data(t, "reference-models/face_detection_yunet_2023mar.onnx")
	networks, err := finder.Open(inference.CPU)
	require.NoError(t, err)
	t.Cleanup(networks.Close)
	a := &audit{t: t, networks: networks}
	a.yunet = gocv.NewFaceDetectorYNWithParams(model, "", image.Pt(320, 320), score, overlap, most, 0, 0)
	t.Cleanup(a.yunet.Close)
	return a
}

// find returns the faces that YuNet sees in a frame, at the frame's own size, once it is turned.
func (a *audit) find(frame *codecs.Frame, turn codecs.Affine) (faces []codecs.Box) {
	bounds := turn.Cover(codecs.Box{W: float64(frame.Width), H: float64(frame.Height)})
	toView := turn.Then(codecs.Shift(-bounds.X, -bounds.Y))
	view, err := View(frame, toView, int(bounds.W+0.5), int(bounds.H+0.5))
	require.NoError(a.t, err)
	defer view.Close()
	rows := gocv.NewMat()
	defer rows.Close()
	a.yunet.SetInputSize(image.Pt(view.Cols(), view.Rows()))
	a.yunet.Detect(view, &rows)
	for i := range rows.Rows() {
		value := func(column int) float64 { return float64(rows.GetFloatAt(i, column)) }
		faces = append(faces, toView.Inverse().Cover(codecs.Box{X: value(0), Y: value(1), W: value(2), H: value(3)}))
	}
	return faces
}

// share returns how much of the part of a box within a frame lies under some covers.
func share(box codecs.Box, frame *codecs.Frame, covers []codecs.Box) float64 {
	const steps = 32
	box = box.Intersect(codecs.Box{W: float64(frame.Width), H: float64(frame.Height)})
	under := 0.0
	for i := range steps * steps {
		x := box.X + box.W*(float64(i%steps)+0.5)/steps
		y := box.Y + box.H*(float64(i/steps)+0.5)/steps
		if covered(codecs.Box{X: x, Y: y, W: 1e-3, H: 1e-3}, covers) {
			under++
		}
	}
	return under / (steps * steps)
}

// add blurs a file whose faces are turned clockwise by angle, and checks the source and the MP4.
func (a *audit) add(path string, angle float64) {
	const enough = 0.95
	t := a.t
	count, err := decode.CountFrames(t.Context(), path)
	require.NoError(t, err)
	tracks, err := searchVideo(videoAt(t, path), count-1, func(frame *codecs.Frame, thorough bool) ([]codecs.Box, error) {
		return detect.Sweep(a.networks, frame, thorough)
	})
	require.NoError(t, err)

	output := filepath.Join(cmp.Or(os.Getenv("MIEN_BLURRED"), t.TempDir()), filepath.Base(path)+".mp4")
	p := painter{covers: newCovers(tracks)}
	var hidden [][]codecs.Box
	for frame, err := range videoAt(t, path) {
		require.NoError(t, err)
		if p.encoder == nil {
			p.width, p.height = even(frame.Width), even(frame.Height)
			p.encoder, err = video.NewEncoder(output, video.ForBrowsers, p.width, p.height)
			require.NoError(t, err)
			defer p.encoder.Close()
		}
		require.NoError(t, p.paint(frame, nil))
		covers := p.covers.at(frame.PTS)
		hidden = append(hidden, covers)
		a.frames++
		a.blurred += share(codecs.Box{W: 1e6, H: 1e6}, frame, covers)
		for _, face := range a.find(frame, codecs.Rotation(-angle)) {
			a.faces++
			if share(face, frame, covers) < enough {
				a.missed = append(a.missed, describe(path, frame, face))
			}
		}
		frame.DropPicture()
	}
	require.NoError(t, p.encoder.Finish())

	for frame, err := range videoAt(t, output) {
		require.NoError(t, err)
		for _, face := range a.find(frame, codecs.Rotation(-angle)) {
			if share(face, frame, hidden[frame.Index]) < enough {
				a.left = append(a.left, describe(path, frame, face))
			} else {
				a.blobs++
			}
		}
		frame.DropPicture()
	}
}

func describe(path string, frame *codecs.Frame, face codecs.Box) string {
	return fmt.Sprintf("%s#%d %.0f,%.0f %.0f×%.0f", filepath.Base(path), frame.Index, face.X, face.Y, face.W, face.H)
}

func (a *audit) conclude() {
	a.t.Logf("%d frames, %.0f%% blurred; %d faces, %d missed; in the output %d left, and %d blobs",
		a.frames, 100*a.blurred/float64(a.frames), a.faces, len(a.missed), len(a.left), a.blobs)
	require.Empty(a.t, a.missed)
	require.Empty(a.t, a.left)
	require.LessOrEqual(a.t, a.blobs, a.faces/10, "what is under the blur must not look like a face")
}

func TestBlurLeavesNoFaceThatYuNetFinds(t *testing.T) {
	talker := kit.Data(t, "videos/talker-1.mpg")
	group := kit.Data(t, "dlib-faces/2008_002470.jpg")
	// pasted puts the talker's face, of some height, on a grey picture.
	pasted := func(height int, overlay string) string {
		return kit.FFmpeg(t, "pasted.mp4", "-i", talker, "-f", "lavfi", "-i", "color=gray:480x160:r=25", "-filter_complex",
			fmt.Sprintf("[0]crop=140:200:95:70,scale=-2:%d[face];[1][face]overlay=%s", height, overlay), "-frames:v", "20", "-an")
	}
	for name, c := range map[string]struct {
		path  string
		angle float64
	}{
		"group":           {path: group},
		"sideways":        {kit.FFmpeg(t, "a.png", "-i", group, "-vf", "transpose=clock"), math.Pi / 2},
		"upside down":     {kit.FFmpeg(t, "a.png", "-i", group, "-vf", "hflip,vflip"), math.Pi},
		"profile":         {path: kit.Data(t, "pointing04/person01140+0-90.jpg")},
		"small and brief": {path: pasted(28, "300:40:enable='between(n,9,10)'")},
		"fast":            {path: pasted(100, "'32*n-90':30")},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAudit(t)
			a.add(c.path, c.angle)
			a.conclude()
			require.NotZero(t, a.faces)
			require.Less(t, a.blurred/float64(a.frames), 0.9, "the rest of the picture stays")
		})
	}
}

func TestBlurSparesMostOfAVideoWithNoFace(t *testing.T) {
	a := newAudit(t)
	a.add(kit.FFmpeg(t, "title.mp4", "-i", kit.Sample(t, kit.NoFace), "-frames:v", "20", "-s", "320x180", "-an"), 0)
	a.conclude()
	require.Less(t, a.blurred/float64(a.frames), 0.2)
}

// MIEN_BLUR lists patterns of files, whose names may say "sideways" (clockwise) or "upside-down".
// The blurred videos stay in the folder MIEN_BLURRED, if that is set.
func TestBlurOfOtherFiles(t *testing.T) {
	if os.Getenv("MIEN_BLUR") == "" {
		t.Skip("skipped: MIEN_BLUR names no files")
	}
	for pattern := range strings.FieldsSeq(os.Getenv("MIEN_BLUR")) {
		t.Run(filepath.Base(pattern), func(t *testing.T) {
			paths, err := filepath.Glob(pattern)
			require.NoError(t, err)
			require.NotEmpty(t, paths)
			a := newAudit(t)
			for _, path := range paths {
				angle := 0.0
				if strings.Contains(path, "sideways") {
					angle = math.Pi / 2
				} else if strings.Contains(path, "upside-down") {
					angle = math.Pi
				}
				a.add(path, angle)
			}
			a.conclude()
		})
	}
}
