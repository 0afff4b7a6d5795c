package webhook

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"mien/sinks/outbox"
)

func TestAnswersDecideWhetherARowIsSentAgain(t *testing.T) {
	statuses := make(chan int, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, []string{"POST", "{}", "7", "Bearer SECRET"},
			[]string{r.Method, string(body), r.Header.Get("Idempotency-Key"), r.Header.Get("Authorization")})
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(<-statuses)
	}))
	address, err := url.Parse(server.URL + "/SECRET?key=SECRET")
	require.NoError(t, err)
	settings := &Settings{Token: "SECRET", address: address}
	row := outbox.Message{ID: "7", Body: []byte("{}")}
	for status, want := range map[int]string{200: "taken", 204: "taken", 302: "again", 400: "rejected", 401: "again", 429: "again", 503: "again"} {
		statuses <- status
		got := "again"
		if err := settings.post(t.Context(), row); err == nil {
			got = "taken"
		} else if errors.Is(err, outbox.ErrRejected) {
			got = "rejected"
		}
		require.Equal(t, want, got, status)
	}

	server.Close()
	err = settings.post(t.Context(), row)
	require.Error(t, err)
	require.NotContains(t, err.Error(), "SECRET")
}
