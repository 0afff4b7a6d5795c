package video_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/codecs/video"
	kit "mien/internal/testkit"
)

// encoded returns 50 frames in two groups, through FFmpeg's options.
func encoded(t *testing.T, name string, options ...string) string {
	source := []string{"-f", "lavfi", "-i", "testsrc=size=64x64:duration=2", "-c:v", "libx264", "-bf", "0", "-g", "25"}
	return kit.Read(t, kit.FFmpeg(t, name, append(source, options...)...))
}

// serve gives a file, with its length. An endless one has no length, and its connection stays open.
func serve(t *testing.T, content string, endless bool) (url string) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !endless {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
			return
		}
		_, _ = io.WriteString(w, content)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(web.Close)
	return web.URL
}

func servePlaylist(t *testing.T, head, segment, tail string) (url string) {
	text := fmt.Sprintf("#EXTM3U\n#EXT-X-TARGETDURATION:1\n%s#EXTINF:1,\n%s\n%s", head, segment, tail)
	return serve(t, text, false) + "/live.m3u8"
}

func TestLiveStreamsAreToldFromRecordings(t *testing.T) {
	segment := serve(t, encoded(t, "a.ts"), false) + "/0.ts"
	fragments := encoded(t, "a.mp4", "-movflags", "frag_keyframe+empty_moov")
	header := strings.Index(fragments, "moof") - 4
	mapped := fmt.Sprintf("#EXT-X-MAP:URI=\"%s/init.mp4\"\n", serve(t, fragments[:header], false))
	for name, c := range map[string]struct{ url, refusal string }{
		"live fragments":           {serve(t, fragments, true), ""},
		"live, after a full moov":  {serve(t, encoded(t, "a.mp4", "-movflags", "frag_keyframe"), true), ""},
		"a file of fragments":      {serve(t, fragments, false), video.ErrRecording.Error()},
		"a file with no length":    {serve(t, encoded(t, "a.mp4", "-movflags", "faststart"), true), video.ErrRecording.Error()},
		"a live playlist":          {servePlaylist(t, "", segment, ""), ""},
		"a live one of fragments":  {servePlaylist(t, mapped, serve(t, fragments[header:], false)+"/0.m4s", ""), ""},
		"a playlist on demand":     {servePlaylist(t, "#EXT-X-PLAYLIST-TYPE:VOD\n", segment, "#EXT-X-ENDLIST\n"), video.ErrRecording.Error()},
		"an encoder that has quit": {servePlaylist(t, "", segment, "#EXT-X-ENDLIST\n"), "its playlist has ended"},
	} {
		t.Run(name, func(t *testing.T) {
			source := camera(t, c.url)
			source.Timeout = 10 * time.Second
			in, err := source.Open(t.Context())
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			defer in.Close()
			require.True(t, in.Segmented())
			for range 30 {
				packet, err := in.Read()
				require.NoError(t, err)
				packet.Free()
			}
		})
	}
}

func TestSilentPlaylistTimesOutOnce(t *testing.T) {
	t.Parallel()
	c := camera(t, servePlaylist(t, "", serve(t, encoded(t, "a.ts"), false)+"/0.ts", ""))
	c.Timeout = 2500 * time.Millisecond
	in, err := c.Open(t.Context())
	require.NoError(t, err)
	last, frames := time.Now(), 0
	packet, err := in.Read()
	for ; err == nil; packet, err = in.Read() {
		packet.Free()
		last = time.Now()
		frames++
	}
	in.Close()
	require.EqualError(t, err, "nothing came for 4s", "the timeout, and a segment and a half")
	require.Less(t, time.Since(last), 8*time.Second)
	require.Less(t, frames, 50, "the frame that waited for the next segment would have a false time")
}
