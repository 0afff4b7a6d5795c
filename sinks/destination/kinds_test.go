package destination

import (
	"bytes"
	"image"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs/video"
	kit "mien/internal/testkit"
	"mien/sinks/web"
)

func TestPagesAreKnownByTheirHeads(t *testing.T) {
	path := t.TempDir() + "/a.html"
	generator := regexp.MustCompile(`<meta name="generator" content="Mien .*\n`)
	for title, isReport := range map[string]bool{"Mien: <out> & more": true, "Mien: models on FER+": false} {
		var page strings.Builder
		require.NoError(t, web.Write(&page, title, "", nil))
		require.Regexp(t, generator, page.String()[:200])
		// Release 0.1.0 named no generator, and let a page have fewer pictures.
		released := strings.Replace(generator.ReplaceAllString(page.String(), ""), "img-src 'self' data: blob:;", "img-src data:;", 1)
		for _, content := range []string{page.String(), released} {
			kit.Write(t, path, content)
			require.Equal(t, isReport, Report.Own(path), title)
			require.Equal(t, !isReport, Comparison.Own(path), title)
		}
		require.False(t, Report.Own(kit.Write(t, path, "<h1>My paper</h1>"+page.String())))
	}
	require.False(t, Report.Own(kit.Write(t, path, "<!doctype html>\n<title>Mien: my notes</title>")))
}

func TestStudyTablesAreKnownByTheirColumns(t *testing.T) {
	for header, own := range map[string]bool{
		"participant,stream,onset,offset,usable,valence,episodes,episodes_fear":          true,
		"participant,stream,stimulus,onset,offset,usable,valence,episodes,episodes_fear": true,
		"participant,stream,onset,offset,usable,valence,episodes,episodes_fear,age":      false,
		"participant,group,stream,onset,offset,usable,valence,episodes":                  false,
		"participant,stream,stimulus,onset,offset,Condition,time,usable,blink_rate":      true,
		"stimulus,measure,n,mean,sd,low,high":                                            true,
		"stimulus,measure,n,mean,sd,low,high,p":                                          false,
		"start,end,stream,zone,covered,visits,valence":                                   true,
		"participant,stimulus,onset,offset":                                              false,
		"\"":                                                                             false,
	} {
		require.Equal(t, own, Study.Own(kit.Write(t, t.TempDir()+"/a.CSV", header+"\n")), header)
	}
	for _, extension := range Study.Extensions {
		require.False(t, Study.Own(kit.Write(t, t.TempDir()+"/a"+extension, "[1, 2]")))
	}
}

func TestPicturesAreKnownUntilTheyAreEdited(t *testing.T) {
	const snapshot = Picture("snapshot")
	picture := image.NewGray(image.Rect(0, 0, 8, 6))
	for name, format := range map[string]string{"a.png": "png", "a.JPG": "jpeg"} {
		file := File{Path: t.TempDir() + "/" + name, Kind: snapshot.Kind()}
		require.NoError(t, snapshot.Write(file, picture))
		require.NoError(t, snapshot.Write(file, picture))
		content := kit.Read(t, file.Path)
		decoded, found, err := image.Decode(strings.NewReader(content))
		require.NoError(t, err)
		require.Equal(t, format, found)
		require.Equal(t, picture.Bounds(), decoded.Bounds())

		require.False(t, Picture("train").Kind().Own(file.Path))
		kit.Write(t, file.Path, content[:len(content)-1]+"x")
		require.ErrorContains(t, snapshot.Write(file, picture), "--overwrite")
	}
	var plain bytes.Buffer
	require.NoError(t, png.Encode(&plain, picture))
	require.False(t, snapshot.marked(plain.Bytes()))
}

func annotated(t testing.TB) string {
	path := t.TempDir() + "/a.mp4"
	encoder, err := video.NewEncoder(path, video.ForBrowsers, 32, 32)
	require.NoError(t, err)
	defer encoder.Close()
	require.NoError(t, encoder.Write(make([]byte, 3*32*32), 0))
	require.NoError(t, encoder.Finish())
	return path
}

func TestAVideoIsKnownUntilAnotherProgramWritesIt(t *testing.T) {
	path := annotated(t)
	require.True(t, Video.Own(path))
	require.False(t, Video.Own(kit.FFmpeg(t, "copy.mp4", "-i", path, "-c", "copy", "-metadata", "comment=Mien 1")))
	require.False(t, Video.Own(kit.Sample(t, kit.Clip)))
}

func FuzzMarks(f *testing.F) {
	content := kit.Read(f, annotated(f))
	for _, seed := range []string{content, content[:len(content)/3], "", "\x89PNG", "\x00\x00\x00\x01moov", "\xff\xff\xff\xffmoov"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if encodedByMien(bytes.NewReader(data)) || Picture("snapshot").marked(data) {
			require.Contains(t, string(data), "Mien ")
		}
	})
}
