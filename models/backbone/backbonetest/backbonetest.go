// Package backbonetest serves the tests that download a backbone's weights.
package backbonetest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/models/backbone"
	"mien/models/nn"
)

// Need fetches the weights of a backbone, or skips the test if they are not here and the hub does not give them.
func Need(t testing.TB, name string) {
	t.Helper()
	err := backbone.Named(name).Load(&nn.Graph{})
	if errors.Is(err, backbone.ErrNoHub) {
		t.Skipf("skipped: %v", err)
	}
	require.NoError(t, err)
}
