package main

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDashboardInABrowser(t *testing.T) {
	s, sources := newStudio(t), ""
	s.film("open", footage(t))
	for i, name := range awkwardNames {
		sources += fmt.Sprintf("\n  - {name: %q, url: %q}", name, s.url([]string{"open", "open-absent"}[i/3]))
	}
	w := newPipeline(t, "sources:%s", sources).watch()
	page := browse(t, "http://"+w.http+"/")
	for _, text := range append(awkwardNames, "3 of 4", "■ down", "● up", "sadness ", " ms") {
		page.shows(text)
	}
	page.text("[...document.querySelectorAll('button')].at(-1).click()")
	until(t, "the last camera is chosen", func() bool { return page.text("document.querySelector('h2').textContent") == "얼굴" })
	require.Equal(t, "Mien: default", page.text("document.title"))
}

func TestDashboardRefusesStrangers(t *testing.T) {
	t.Setenv("MIEN_TOKEN", secret)
	w := newPipeline(t, "hosts: [mien.example]\nsources: [{name: lobby, url: 'rtsp://%s/a'}]", freeAddress(t)).watch()
	ask := func(path, host, origin, password string) int {
		request, err := http.NewRequest(http.MethodGet, "http://"+w.http+path, nil)
		require.NoError(t, err)
		request.SetBasicAuth("anyone", password)
		if request.Host = host; origin != "" {
			request.Header.Set("Origin", origin)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	for _, path := range []string{"/", "/state", "/metrics"} {
		require.Equal(t, []int{200, 200, 401, 403, 403, 403}, []int{
			ask(path, w.http, "http://"+w.http, secret), ask(path, "mien.example", "", secret), ask(path, w.http, "", "wrong"),
			ask(path, "other.example", "", secret), ask(path, w.http, "http://other.example", secret), ask(path, w.http, "null", secret),
		}, path)
	}
	status, body := get(w.http, "/healthz")
	require.Equal(t, http.StatusOK, status)
	require.NotContains(t, body, "lobby")
}
