package spec

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	kit "mien/internal/testkit"
)

// Every secret in these tests holds secret. No address here is ever opened.
const secret = "Zq"

func fromCommandLine(inputs ...string) ([]Source, error) {
	return Sources(inputs, Source{}, func(string, error) {})
}

func fromTopology(file string, urls ...string) ([]Source, error) {
	text := "sinks: [{dir: out}]\nsources:\n"
	for _, url := range urls {
		text += fmt.Sprintf("  - url: %q\n", url)
	}
	s, err := Parse(file, []byte(text))
	if err != nil {
		return nil, err
	}
	return s.Sources, nil
}

func TestDefaultNameHoldsNoSecret(t *testing.T) {
	for typed, name := range map[string]string{
		"rtsp://cam/live": "rtsp://cam/live",
		"RTSP://Zq:Zq@cam:554/Streaming/Channels/101":              "rtsp://cam:554/Streaming/Channels/101",
		"rtsp://u:Zq@[::1]:554/live":                               "rtsp://[::1]:554/live",
		"http://cam/videostream.cgi?loginuse=admin&loginpas=Zq":    "http://cam/videostream.cgi?***",
		"http://cam/a?pw=x&Zq=y;Zq":                                "http://cam/a?***",
		"http://cam/a?Zq":                                          "http://cam/a?***",
		"http://cam?jwt=Zq/Zq":                                     "http://cam?***",
		"http://cam/a#Zq":                                          "http://cam/a#***",
		"rtsp://cam/user=admin_password=Zq_channel=1_stream=0.sdp": "rtsp://cam/***",
		"rtsp://cam/live/psw=x/Zq":                                 "rtsp://cam/live/***",
		"rtsp://cam/live/Zq==/a":                                   "rtsp://cam/live/***",
		"rtsp://cam/live/a;Zq":                                     "rtsp://cam/live/***",
		"rtsp://cam/live/pw%3dZq":                                  "rtsp://cam/live/***",
		"/dev/video0":                                              "/dev/video0",
		"missing/date=2026/a&b@2x.mp4":                             "missing/date=2026/a&b@2x.mp4",
		"./v1.2/take=1/10:30.mp4":                                  "./v1.2/take=1/10:30.mp4",
		"http/missing":                                             "http/missing",
	} {
		sources, err := fromCommandLine(typed)
		require.NoError(t, err, typed)
		require.Equal(t, name, sources[0].Name)
		require.Equal(t, name, sources[0].Public())
		require.True(t, sources[0].Unnamed)
		require.Equal(t, strings.Count(typed, secret), strings.Count(sources[0].URL, secret), "the camera gets them all")
	}
}

func TestVariableIsShownByItsName(t *testing.T) {
	for _, c := range []struct{ typed, value, url, name string }{
		{"${V}", " rtsp://u:Zq@Zq/Zq?a=Zq\n", "rtsp://u:Zq@Zq/Zq?a=Zq", "${V}"},
		{"rtsp://u:${V}@cam/live", "Zq/?", "rtsp://u:Zq%2F%3F@cam/live", "rtsp://cam/live"},
		{" rtsps://cam/${V}/main", "Zq", "rtsps://cam/Zq/main", "rtsps://cam/${V}/main"},
		{"rtsp://${V}/${V}?a=${V}", "Zq", "rtsp://Zq/Zq?a=Zq", "rtsp://${V}/${V}?***"},
		{"${V}Zq", "http://cam/a?pw=", "http://cam/a?pw=Zq", "${V}***"},
		{"rtsp://u:Zq${V}/live", "Zq@Zq", "rtsp://u:ZqZq@Zq/live", "rtsp://${V}/live"},
		{"rtsp://cam/a${V}$${V}", "", "rtsp://cam/a${V}", "rtsp://cam/a${V}"},
		// A file keeps its path as its name, which is how a folder of results knows it.
		{"${V}/a.mp4", "/data", "/data/a.mp4", "/data/a.mp4"},
		{"${V}", "/dev/video2", "/dev/video2", "/dev/video2"},
	} {
		t.Setenv("V", c.value)
		sources, err := fromTopology("t.yaml", c.typed)
		require.NoError(t, err, c.typed)
		require.Equal(t, c.url, sources[0].URL)
		require.Equal(t, c.name, sources[0].Name)
		require.Equal(t, c.name, sources[0].Public())
	}

	t.Setenv("V", "lobby")
	s, err := Parse("t.yaml", []byte("sinks: [{dir: out}]\nsources: [{name: '${V}', url: 'rtsp://cam/${V}'}]"))
	require.NoError(t, err)
	require.Equal(t, "lobby", s.Sources[0].Name)
	require.False(t, s.Sources[0].Unnamed)

	for _, value := range []string{"", "Zq", "cam/Zq"} {
		t.Setenv("V", value)
		_, err = fromTopology("t.yaml", "${V}")
		require.ErrorContains(t, err, "sources[0].url")
		require.NotContains(t, err.Error(), secret)
	}
}

var mistyped = []string{
	"rtsp:/u:Zq@cam/a", "rtsp//u:Zq@cam/a", "rtsp:u:Zq@cam", "rtsp;//cam/Zq", `rtsp:\\u:Zq@cam\a.h264`, "rtsp ://u:Zq@cam/a",
	"rtsp: //u:Zq@cam/a", "u:Zq@cam/a.mjpg", "//u:Zq@cam/a", "://cam/Zq", "Zq@cam/a", `"rtsp://u:Zq@cam/a"`, "'http://cam/Zq'",
	"“rtsp://u:Zq@cam/a”", "<rtsp://cam/Zq>", "url=rtsp://cam/Zq", "cam/video.cgi?pw=Zq&a=.mjpg", "cam:554/Zq", "http:/cam/Zq.mjpg",
	"10.0.0.2/user=a_password=Zq.h264", "cam/user=a_password=Zq.sdp", "rstp://u:Zq@cam/a", "Zq://cam", "rtsp://cam&pw=Zq",
	"rtsp://u:Zq/a", "rtsp://u:Zq%40cam/a", "rtsp://u:Zq/Zq@cam/a", "rtsp:///Zq", "/dev/video0 rtsp://u:Zq@cam/a",
}

func TestMistypedURLIsRefusedUnseen(t *testing.T) {
	for _, typed := range mistyped {
		_, err := fromCommandLine("a.mp4", typed)
		require.ErrorContains(t, err, "input 2", typed)
		require.NotContains(t, err.Error(), secret)
		_, err = fromTopology("t.yaml", typed)
		require.ErrorContains(t, err, "sources[0].url", typed)
		require.NotContains(t, err.Error(), secret)
	}
}

func TestFileThatLooksLikeAURLIsAFile(t *testing.T) {
	const name = "take:1@home?a=b"
	dir := t.TempDir()
	path := kit.Write(t, filepath.Join(dir, name), "")
	sources, err := fromCommandLine(path)
	require.NoError(t, err)
	require.Equal(t, path, sources[0].Name)
	sources, err = fromTopology(filepath.Join(dir, "t.yaml"), name)
	require.NoError(t, err)
	require.Equal(t, name, sources[0].Name)
	require.Equal(t, path, sources[0].URL)
}

func TestBrokerErrorHoldsNoSecret(t *testing.T) {
	for _, list := range []string{"nats://u:Zq@broker/%zz", "nats:/u:Zq@broker", "Zq@broker", "nats://u:Zq,Zq@broker"} {
		_, err := brokers(list)
		require.Error(t, err, list)
		require.NotContains(t, err.Error(), secret)
	}
}

func TestMessageRepeatsNoSecretArgument(t *testing.T) {
	for _, typed := range append(mistyped, "rtsp://u:Zq@cam/a", "http://cam/a?pw=Zq\"é\t") {
		message := fmt.Sprintf("%s, %q and %s are wrong", typed, typed, filepath.Join(typed, "state.json"))
		for _, argument := range []string{typed, "--fps=" + typed, "-f" + typed, "-f=" + typed} {
			require.NotContains(t, HideArguments(message, []string{"run", argument}), secret, argument)
		}
	}
	arguments := []string{"a/b.mp4", "width=2", "rtsp://cam/a", "nats://u:Zq@broker", "rtsp:/u:Zq@cam"}
	require.Equal(t, "a/b.mp4 width=2 rtsp://cam/a nats://broker ***", HideArguments(strings.Join(arguments, " "), arguments))
	require.Equal(t, "unknown flag: --http://cam/a?***",
		HideArguments("unknown flag: --http://u:Zq@cam/a?b", []string{"--http://u:Zq@cam/a?b=c"}))
}

func TestPasswordSurvivesOrIsRefusedAndNeverShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := secret + rapid.StringMatching(`[x#@/:%?&;=+ ,é]{0,8}`).Draw(t, "password") + "qZ" + secret
		typed := rapid.SampledFrom([]string{password, url.PathEscape(password)}).Draw(t, "typed")
		sources, err := fromCommandLine("rtsp://viewer:" + typed + "@host:554/a")
		if err != nil {
			require.True(t, strings.ContainsAny(typed, "/?"))
			require.NotContains(t, err.Error(), secret)
			return
		}
		parsed, err := url.Parse(sources[0].URL)
		require.NoError(t, err)
		got, _ := parsed.User.Password()
		require.Equal(t, password, got)
		require.Equal(t, "rtsp://host:554/a", sources[0].Name)
	})
}

// FuzzSecretNeverShows puts any password in each place that a camera takes one, behind any start.
func FuzzSecretNeverShows(f *testing.F) {
	for _, password := range []string{"", "a&b=c", "a@b/c", "#", "a;b", "\n", "%", "\xff"} {
		for _, start := range []string{"rtsp://", "rtsp:/", "", `"http://`} {
			f.Add(start, password)
		}
	}
	f.Fuzz(func(t *testing.T, start, middle string) {
		if strings.Contains(start, secret) {
			t.Skip("the start is no secret")
		}
		password := secret + middle + secret
		for _, form := range []string{"u:%s@cam/a", "cam/a?psw=%s", "cam/user=u_password=%s_channel=1.sdp"} {
			sources, err := fromCommandLine(start + fmt.Sprintf(form, password))
			if err != nil {
				require.NotContains(t, err.Error(), secret)
				continue
			}
			require.NotContains(t, sources[0].Name+sources[0].Public(), secret)
		}
	})
}

func TestMistakeShowsNoKeyThatIsPartOfAURL(t *testing.T) {
	for _, source := range []string{
		"{url: http://cam/pw=a,Zq}", "{url: http://cam/pw=a,Zq,Zq, fps: 5}", "{url:rtsp://cam/Zq}", "rtsp://cam/Zq: lobby",
	} {
		_, err := Parse("t.yaml", []byte("sinks: [{dir: out}]\nsources:\n  - "+source))
		require.ErrorContains(t, err, "sources[0].…: is not a key here", source)
		require.NotContains(t, err.Error(), secret)
	}
	_, err := Parse("t.yaml", []byte("sinks: [{dir: out}]\nsources: [{url: a.mp4, name: }]"))
	require.NoError(t, err)
}
