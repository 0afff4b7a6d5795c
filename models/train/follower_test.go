package train_test

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/follower"
	"mien/models/imaging"
	"mien/models/train"
)

func TestFollowerResumesToTheSameModel(t *testing.T) {
	var mean codecs.Mesh
	require.NoError(t, json.Unmarshal([]byte(kit.Read(t, "../face/mean.json")), &mean.Floats))
	one := follower.Face{Photo: imaging.Static(90, 90), Mesh: face.Moved(mean, codecs.Scaling(40, 40).Then(codecs.Shift(45, 45)))}
	faces, backgrounds := []follower.Face{one, one, one}, []codecs.Plane{imaging.Static(40, 40)}
	j := job(t, 1)
	whole, err := train.Follower(t.Context(), j, faces, backgrounds)
	require.NoError(t, err)

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	j.OnResult = func(string) { interrupt() }
	_, err = train.Follower(ctx, j, faces, backgrounds)
	require.ErrorIs(t, err, context.Canceled)

	j.Resume = true
	_, err = train.Follower(t.Context(), j, faces[:2], backgrounds)
	require.ErrorContains(t, err, "other data")
	resumed, err := train.Follower(t.Context(), j, faces, backgrounds)
	require.NoError(t, err)
	require.True(t, bytes.Equal(whole, resumed))

	_, err = train.Follower(t.Context(), j, faces, nil)
	require.ErrorContains(t, err, "needs two faces and a background")
}
