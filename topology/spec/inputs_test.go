package spec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	kit "mien/internal/testkit"
)

func namesOf(sources []Source) (names []string) {
	for _, source := range sources {
		names = append(names, source.Name)
	}
	return names
}

func TestSpellingsOfAFileCountOnce(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	kit.Write(t, "rec/a.mp4", "the same bytes")
	kit.Write(t, "rec/copy.mp4", "the same bytes")
	require.NoError(t, os.Symlink("rec", "shortcut"))
	require.NoError(t, os.Link("rec/a.mp4", "linked.mp4"))

	sources, err := fromCommandLine("./rec", "rec/", filepath.Join(dir, "rec"), "shortcut/a.mp4", "linked.mp4", "-", "-", "gone.mp4")
	require.NoError(t, err)
	require.Equal(t, []string{"./rec/a.mp4", "./rec/copy.mp4", "linked.mp4", "-", "gone.mp4"}, namesOf(sources))
}

func TestCamerasThatDifferInSecretsAloneAreNumbered(t *testing.T) {
	sources, err := fromCommandLine(
		"rtsp://cam/password=Zq_channel=10", "rtsp://a:Zq@cam/password=Zq_channel=2", "rtsp://b:Zq@cam/password=Zq_channel=1",
		"RTSP://cam/password=Zq_channel=10", "rtsp://cam/live")
	require.NoError(t, err)
	require.Equal(t, []string{"rtsp://cam/***#3", "rtsp://cam/***#2", "rtsp://cam/***#1", "rtsp://cam/live"}, namesOf(sources))

	_, err = fromTopology("t.yaml", "rtsp://cam/a?channel=1", "rtsp://cam/a?channel=2")
	require.EqualError(t, err,
		"t.yaml:4: sources[1].name: is required, since without its secrets the URL is that of sources[0]; name each")
}

func TestEachCameraHasItsOwnNameInAnyOrder(t *testing.T) {
	camera := rapid.StringMatching(`rtsp://(u:Zq[ab]@)?cam/[ab]([?#=]Zq[12#]{0,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		urls := rapid.SliceOfN(camera, 1, 8).Draw(t, "urls")
		named := func(urls []string) map[string]string {
			sources, err := fromCommandLine(urls...)
			require.NoError(t, err)
			byName := map[string]string{}
			for _, source := range sources {
				require.NotContains(t, source.Name, secret)
				byName[source.Name] = source.URL
			}
			require.Len(t, sources, len(byName))
			return byName
		}
		require.Len(t, named(urls), len(slices.Compact(slices.Sorted(slices.Values(urls)))))
		require.Equal(t, named(urls), named(rapid.Permutation(urls).Draw(t, "reordered")))
	})
}

func TestWithAFrameRateAFoldersNumberedImagesAreOneClip(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range strings.Fields("P1/cam2_9.jp2 P1/cam2_10.jp2 P1/cam3_1.jp2 P1/1.mp4 P1/2.mp4 P2/1_left.png P2/2_left.png P2/me.png") {
		kit.Write(t, "all/"+name, "")
	}
	template := Source{FrameRate: 30}
	sources, err := Sources([]string{"all"}, template, nil)
	require.NoError(t, err)
	want := "all/P1/1.mp4 all/P1/2.mp4 all/P1/cam2_%d.jp2 all/P1/cam3_1.jp2 all/P2/%d_left.png all/P2/me.png"
	require.Equal(t, strings.Fields(want), namesOf(sources))
	_, err = Sources([]string{"rtsp://127.0.0.1/a"}, template, nil)
	require.ErrorContains(t, err, "--frame-rate is for files")
}
