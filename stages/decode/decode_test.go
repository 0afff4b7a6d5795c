package decode

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/sinks/annotate"
)

func generate(t *testing.T, name, source string, options ...string) string {
	return kit.FFmpeg(t, name, append([]string{"-f", "lavfi", "-i", source}, options...)...)
}

func each(t *testing.T, path string, do func(*codecs.Frame)) {
	file, err := OpenFile(t.Context(), path, Selection{}, 2)
	require.NoError(t, err)
	defer file.Close()
	for {
		frame, outcome := file.Next()
		if frame == nil {
			require.Equal(t, &codecs.Outcome{Status: codecs.Complete}, outcome, path)
			return
		}
		do(frame)
		frame.DropPicture()
	}
}

func times(t *testing.T, path string) (pts []float64) {
	each(t, path, func(f *codecs.Frame) { pts = append(pts, f.PTS) })
	return pts
}

const pattern = "testsrc=s=64x48:r=25:d=2"

func TestTimestampsAgreeWithFFprobe(t *testing.T) {
	for name, options := range map[string][]string{
		"b-frames.mp4": {"-bf", "3"},
		"variable.mkv": {"-vf", "setpts=N*N/100/TB", "-fps_mode", "vfr"},
		"late.ts":      {"-output_ts_offset", "5000"},
		"wrapping.ts":  {"-output_ts_offset", "95441.5"},
		"live.webm":    {"-live", "1", "-deadline", "realtime"},
		"sparse.mp4":   {"-vf", "setpts=N*10/TB", "-fps_mode", "vfr"},
	} {
		path := generate(t, name, pattern, options...)
		text, err := exec.Command("ffprobe", "-v", "error", "-show_entries", "frame=best_effort_timestamp_time", "-of", "default=nw=1:nk=1", path).Output()
		require.NoError(t, err)
		var want []float64
		for field := range strings.FieldsSeq(string(text)) {
			stamp, err := strconv.ParseFloat(field, 64)
			require.NoError(t, err)
			want = append(want, stamp)
		}
		for i := range slices.Backward(want) {
			want[i] -= want[0]
		}
		require.InDeltaSlice(t, want, times(t, path), 2e-6, name)
	}
}

func TestTimeGoesOnWithoutStampsAndAcrossAJoin(t *testing.T) {
	require.InDelta(t, 1.96, times(t, generate(t, "raw.h264", pattern))[49], 1e-6)

	once := kit.Read(t, generate(t, "a.mpg", pattern, "-c:v", "mpeg2video"))
	joined := times(t, kit.Write(t, t.TempDir()+"/joined.mpg", once+once))
	require.True(t, slices.IsSorted(joined))
	require.InDelta(t, 3.96, joined[99], 0.1)
}

func TestColoursSurviveEachPixelFormat(t *testing.T) {
	scale := func(options string) []string { return []string{"-vf", "scale=" + options} }
	for name, options := range map[string][]string{
		"601.mp4":     {"-pix_fmt", "yuv420p"},
		"709.mp4":     append(scale("out_color_matrix=bt709"), "-colorspace", "bt709", "-pix_fmt", "yuv420p"),
		"full.mp4":    append(scale("out_range=pc"), "-color_range", "pc", "-pix_fmt", "yuv444p"),
		"10-bit.mov":  {"-c:v", "prores"},
		"odd.jpg":     scale("63:47"),
		"alpha.png":   {"-pix_fmt", "rgba"},
		"16-bit.png":  {"-pix_fmt", "rgb48be"},
		"palette.gif": {"-vf", "split[a][b];[a]palettegen[p];[b][p]paletteuse"},
		"a.tiff":      nil,
	} {
		frames := 0
		each(t, generate(t, name, "color=0xC85028:s=64x48:d=0.04,format=rgb24", options...), func(f *codecs.Frame) {
			picture, err := annotate.View(f, codecs.Shift(0, 0), f.Width, f.Height)
			require.NoError(t, err)
			defer picture.Close()
			require.InDeltaSlice(t, []byte{0x28, 0x50, 0xC8}, picture.GetVecbAt(20, 20), 4, name)
			frames++
		})
		require.Equal(t, 1, frames, name)
	}
}

func TestPhotoFollowsItsEXIFOrientation(t *testing.T) {
	upright := generate(t, "a.png", "color=black:s=64x32,drawbox=0:0:16:16:white:fill", "-frames:v", "1")
	for i, filter := range []string{"null", "hflip", "hflip,vflip", "vflip", "transpose=0", "transpose=2", "transpose=3", "transpose=1"} {
		jpeg := kit.Read(t, kit.FFmpeg(t, "a.jpg", "-i", upright, "-vf", filter))
		exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(i+1)) + "\x00\x00\x00\x00\x00\x00"
		each(t, kit.Write(t, t.TempDir()+"/photo", jpeg[:2]+exif+jpeg[2:]), func(f *codecs.Frame) {
			require.Equal(t, []int{64, 32}, []int{f.Width, f.Height})
			corner := f.Picture.ToStored.Apply(codecs.Point{X: 8, Y: 8})
			require.Greater(t, f.Picture.Y.Row(int(corner.Y))[int(corner.X)], byte(200), "orientation %d", i+1)
		})
	}
}

func TestPlaylistOpensNothingElse(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a file reached the network") }))
	defer server.Close()
	other := generate(t, "other.ts", pattern)
	t.Chdir(filepath.Dir(other))
	hls := "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n%s\n#EXT-X-ENDLIST\n"
	for _, list := range []string{fmt.Sprintf(hls, server.URL+"/a.ts"), fmt.Sprintf(hls, other), "ffconcat version 1.0\nfile other.ts\n"} {
		_, err := OpenFile(t.Context(), kit.Write(t, "list.m3u8", list), Selection{}, 1)
		require.ErrorContains(t, err, "not a video")
	}
}

func TestSamplerKeepsItsRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate, fps := rapid.Float64Range(5, 120).Draw(t, "rate"), rapid.Float64Range(0.1, 150).Draw(t, "fps")
		s, taken := sampler{fps: fps}, 0
		for i := range 1000 {
			if s.take(float64(i) / rate) {
				taken++
			}
		}
		require.InDelta(t, 1000*min(fps/rate, 1), taken, 1.5)
	})
}

func TestLiveClockBridgesJumps(t *testing.T) {
	var c liveClock
	var got []float64
	for i, stamp := range []float64{50, 50.04, 9000, 9000.04, 3, 3.04} {
		pts, _ := c.read(stamp, true, int64(1+i)*50_000)
		got = append(got, pts)
	}
	require.InDeltaSlice(t, []float64{0, 0.04, 0.09, 0.13, 0.18, 0.22}, got, 1e-6)
}

func TestSkippingUnwantedFramesChangesNoChosenOne(t *testing.T) {
	type chosen struct {
		index int64
		pts   float64
		luma  string
	}
	read := func(path string, fps float64, skip bool) (frames []chosen, decoded int) {
		file, err := OpenFile(t.Context(), path, Selection{FPS: fps}, 2)
		require.NoError(t, err)
		defer file.Close()
		if !skip {
			file.file.Unwanted = nil
		}
		for f, _ := file.Next(); f != nil; f, _ = file.Next() {
			frames = append(frames, chosen{f.Index, f.PTS, string(f.Picture.Y.Row(f.Height/2)) + string(f.Picture.Y.Row(f.Height-8))})
			f.DropPicture()
		}
		require.NoError(t, file.file.Damage)
		return append(frames, chosen{index: file.index}), file.file.Decoded()
	}
	const long = "testsrc=s=64x48:r=30000/1001:d=8"
	bFrames := []string{"-pix_fmt", "yuv420p", "-x264-params", "bframes=3:b-adapt=0:keyint=50:open-gop=1"}
	steady := generate(t, "steady.mp4", long, bFrames...)
	for _, path := range []string{
		steady,
		kit.FFmpeg(t, "trimmed.mp4", "-ss", "1.1", "-i", steady, "-c", "copy"),
		generate(t, "variable.mkv", long, append(bFrames, "-vf", "setpts=(N+N*N/200)/30/TB", "-fps_mode", "vfr")...),
	} {
		for _, fps := range []float64{0.7, 2, 5, 10, 29} {
			want, all := read(path, fps, false)
			got, decoded := read(path, fps, true)
			require.Equal(t, want, got, "%s at %v", path, fps)
			require.True(t, fps > 2 || decoded < all*3/4, "%d of %d frames of %s are decoded", decoded, all, path)
		}
	}
}

// readAll returns the times of a file's frames, and how it ended.
func readAll(t *testing.T, path string, selection Selection) (pts []float64, outcome *codecs.Outcome) {
	file, err := OpenFile(t.Context(), path, selection, 2)
	require.NoError(t, err)
	defer file.Close()
	for {
		frame, outcome := file.Next()
		if frame == nil {
			return pts, outcome
		}
		pts = append(pts, frame.PTS)
		frame.DropPicture()
	}
}

const brief = "testsrc=s=64x48:r=10:d=1"

func TestARateThatAFileDoesNotTellIsNeverGuessedInSilence(t *testing.T) {
	for name, c := range map[string]struct {
		options string
		tells   bool
	}{
		"silent.hevc": {"-preset ultrafast -x265-params vui-timing-info=0:log-level=none", false},
		"a.mjpeg":     {"", false},
		"a.hevc":      {"-preset ultrafast -x265-params log-level=none", true},
		"a.h264":      {"", true},
		"a.m2v":       {"", true},
		"a.avi":       {"-c:v mjpeg", true},
	} {
		path := generate(t, name, brief, strings.Fields(c.options)...)
		pts, outcome := readAll(t, path, Selection{})
		require.Equal(t, codecs.Complete, outcome.Status, name)
		require.Equal(t, c.tells, !strings.Contains(outcome.Cause, "--frame-rate"), name)
		require.InDelta(t, map[bool]float64{true: 0.9, false: 0.36}[c.tells], pts[9], 1e-5, name)

		pts, outcome = readAll(t, path, Selection{Rate: 4, FPS: 1})
		require.Equal(t, &codecs.Outcome{Status: codecs.Complete}, outcome, name)
		require.Equal(t, []float64{0, 1, 2}, pts, name)
	}
}

func TestTimeGoesOnWhereAJoinedStreamJumpsAhead(t *testing.T) {
	first := kit.Read(t, generate(t, "a.ts", brief))
	for offset, want := range map[string]float64{"36000": 1, "60": 1, "5": 5} {
		second := kit.Read(t, generate(t, "b.ts", brief, "-output_ts_offset", offset))
		pts, outcome := readAll(t, kit.Write(t, t.TempDir()+"/joined.ts", first+second), Selection{})
		require.Len(t, pts, 20)
		require.InDelta(t, want, pts[10], 0.11, offset)
		require.Equal(t, want == 1, strings.Contains(outcome.Cause, "jump ahead"), outcome)
	}
	for _, name := range []string{"lapse.ts", "lapse.mkv"} {
		require.InDeltaSlice(t, []float64{0, 20, 40}, times(t, generate(t, name, "testsrc=s=64x48:r=1/20:d=60", "-c:v", "libx264")), 1e-3)
	}
}

func TestNumberedImagesAreOneClip(t *testing.T) {
	image, dir := kit.Read(t, generate(t, "a.png", brief, "-frames:v", "1")), t.TempDir()
	for _, name := range []string{"f8.png", "f9.png", "f10.png", "f012.png", "g11.png", "f11.jpg"} {
		kit.Write(t, dir+"/"+name, image)
	}
	pts, outcome := readAll(t, dir+"/f%04d.png", Selection{Rate: 10})
	require.Equal(t, []float64{0, 0.1, 0.2, 0.4}, pts)
	require.Equal(t, &codecs.Outcome{Status: codecs.Complete}, outcome)
	before, err := ContentOf(dir + "/f%d.png")
	require.NoError(t, err)

	kit.Write(t, dir+"/f9.png", "no image")
	pts, outcome = readAll(t, dir+"/f%d.png", Selection{})
	require.Equal(t, []float64{0, 0.08, 0.16}, pts)
	require.Equal(t, codecs.Damaged, outcome.Status)
	require.Regexp(t, "f9.png is damaged.*--frame-rate", outcome.Cause)
	after, err := ContentOf(dir + "/f%d.png")
	require.NoError(t, err)
	require.NotEqual(t, before.Digest, after.Digest)

	require.Len(t, times(t, kit.Write(t, dir+"/f%02d.png", image)), 1, "a file of that very name is only a file")
	kit.Write(t, dir+"/f08.png", image)
	_, err = OpenFile(t.Context(), dir+"/f%d.png", Selection{}, 1)
	require.ErrorContains(t, err, "have the same number")
	_, err = OpenFile(t.Context(), dir+"/h%d.png", Selection{}, 1)
	require.ErrorIs(t, err, os.ErrNotExist)
}

// piped returns the path of a pipe that gives a clip.
func piped(t *testing.T, clip string) string {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, reader.Close()) })
	go func() {
		_, _ = writer.WriteString(clip) // A short write shows as missing frames.
		writer.Close()
	}()
	return fmt.Sprint("/proc/self/fd/", reader.Fd())
}

func TestEveryKindOfMP4IsReadFromAPipe(t *testing.T) {
	const noise = "testsrc=s=160x120:r=25:d=2,noise=alls=80:allf=t" // It makes a file that no buffer holds.
	clips := map[string]string{}
	for name, flags := range map[string]string{"last.mp4": "0", "last.mov": "0", "first.mp4": "faststart", "pieces.mp4": "empty_moov"} {
		clips[name] = kit.Read(t, generate(t, name, noise, "-preset", "ultrafast", "-movflags", flags))
		require.Len(t, times(t, piped(t, clips[name])), 50, name)
	}
	_, err := OpenFile(t.Context(), piped(t, clips["last.mp4"][:50_000]), Selection{}, 1)
	require.ErrorContains(t, err, "its MP4 index is missing")
	t.Setenv("TMPDIR", t.TempDir()+"/absent")
	_, err = OpenFile(t.Context(), piped(t, clips["last.mp4"]), Selection{}, 1)
	require.ErrorContains(t, err, "cannot be copied to a temporary file")
}
