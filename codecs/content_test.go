package codecs_test

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
)

func TestContentTellsAGrownFileFromAnother(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	contentOf := func(data string) codecs.Content {
		content, err := codecs.ContentOf(kit.Write(t, path, data))
		require.NoError(t, err)
		return content
	}
	for _, size := range []int{100, 100_000, 3_000_000} {
		noise := make([]byte, 2*size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		start, rest := string(noise[:size]), string(noise[size:])
		stored := contentOf(start)
		require.False(t, stored.GrewInto(path))
		require.NotEqual(t, stored.Digest, contentOf(start[:size/2]+rest[:size/10]+start[size/2+size/10:]).Digest)

		kit.Write(t, path, "a new header"+start[12:]+rest)
		require.True(t, stored.GrewInto(path))
		kit.Write(t, path, start[:size/2]+rest+rest)
		require.False(t, stored.GrewInto(path))
	}
}

// Folders store these values, so they must never change.
func TestDigestsOfContentStay(t *testing.T) {
	content, err := codecs.ContentOf(kit.Write(t, filepath.Join(t.TempDir(), "a"), "abcabc"))
	require.NoError(t, err)
	require.Equal(t, codecs.Content{Size: 6, Digest: "bbb59da3af939f7af5f360f2", Tail: "ba7816bf8f01cfea414140de"}, content)
}
