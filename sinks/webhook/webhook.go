// Package webhook is the sink that posts each row to a URL, as JSON.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"mien/sinks"
	"mien/sinks/outbox"
)

// Declaration declares the sink.
var Declaration = sinks.Declare(open, "webhook").AtLeastOnce()

// Settings are the sink's keys.
type Settings struct {
	URL   string `yaml:"url" required:"true" doc:"http(s)://, where each row is posted. A user and password go in the URL."`
	Token string `yaml:"token" doc:"Sent with each row, as a bearer token."`
	outbox.Choice

	address *url.URL
}

// Settle implements sinks.Settler.
func (s *Settings) Settle(topology sinks.Topology) (_ sinks.Place, err error) {
	if s.address, err = topology.URL(s.URL, "http", "https"); err != nil {
		return sinks.Place{Key: "url"}, err
	}
	// The path of a hook is often its secret.
	return sinks.Place{Key: "url", Value: s.receiver(), Shown: s.address.Scheme + "://" + s.address.Host}, s.Choice.Settle()
}

// receiver stays the same when its password changes.
func (s *Settings) receiver() string { return s.address.Host + s.address.RequestURI() }

// client follows no redirect, which would turn a POST into a GET without the row.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func open(settings *Settings, env sinks.Env) (sinks.Sink, error) {
	return outbox.Open(env, settings.receiver(), settings.Tables, settings.post)
}

func (s *Settings) post(ctx context.Context, m outbox.Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address.String(), bytes.NewReader(m.Body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", m.ID)
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again

	status := fmt.Errorf("it answers %d %s", response.StatusCode, cmp.Or(http.StatusText(response.StatusCode), "Unknown"))
	switch code := response.StatusCode; {
	case code/100 == 2:
		return nil
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %w", outbox.ErrRejected, status)
	}
	return status
}

func withoutURL(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return inner.Err
	}
	return err
}
