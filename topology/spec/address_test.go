package spec

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPasswordSurvivesOrIsRefusedAndNeverShows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := "Zq" + rapid.StringMatching(`[x#@/:%?&+ ,é]{0,8}`).Draw(t, "password") + "qZ"
		typed := rapid.SampledFrom([]string{password, url.PathEscape(password)}).Draw(t, "typed")
		s := Source{URL: "rtsp://viewer:" + typed + "@host:554/a?channel=1&password=Zq"}
		if err := s.Settle(); err != nil {
			require.True(t, strings.ContainsAny(typed, "/?"))
			require.NotContains(t, err.Error(), "Zq")
			return
		}
		parsed, err := url.Parse(s.URL)
		require.NoError(t, err)
		got, _ := parsed.User.Password()
		require.Equal(t, password, got)
		require.Equal(t, "rtsp://host:554/a?channel=1&password=***", s.Name)
	})
}
