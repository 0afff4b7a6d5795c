package dataset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"mien/codecs"
	kit "mien/internal/testkit"
)

func TestFERPlusKeepsMajorities(t *testing.T) {
	dir, pixels := t.TempDir(), strings.Repeat("7 ", FERSize*FERSize)
	kit.Write(t, dir+"/fer2013new.csv", "\uFEFFUsage,"+strings.Join(ferVotes, ",")+"\r\n"+
		"Training,6,2,1,1,0,0,0,0,0,0\r\n"+ // lone votes go
		"Training,5,5,0,0,0,0,0,0,0,0\r\n"+ // no majority
		"Training,2,0,0,0,0,0,0,0,8,0\r\n"+ // unknown
		"PublicTest,5,5,0,0,0,0,0,0,0,0\r\n"+ // never trained on
		"PrivateTest,0,6,0,0,0,0,0,0,0,4\r\n")
	faces := "emotion,pixels,Usage\n0,P,Training\n0,P,Training\n0,P,Training\n0,P,PublicTest\n0,P,PrivateTest\n"
	kit.Write(t, dir+"/fer2013.csv", strings.ReplaceAll(faces, ",P,", ","+pixels+","))
	set, err := FERPlus(dir)
	require.NoError(t, err)
	require.Equal(t, []int{1, 0, 1}, []int{len(set.Train), len(set.Validation), len(set.Test)})
	require.Equal(t, codecs.Floats{0.75, 0.25, 0, 0, 0, 0, 0, 0}, set.Train[0].Votes)
	require.Len(t, set.Disputed, 1)
	require.Equal(t, codecs.Floats{0.5, 0.5, 0, 0, 0, 0, 0, 0}, set.Disputed[0].Votes)
	require.Equal(t, byte(7), set.Test[0].Face.Pix[100])

	kit.Write(t, dir+"/fer2013.csv", faces)
	_, err = FERPlus(dir)
	require.ErrorContains(t, err, "fer2013.csv:2: the face has 1 pixels")
}
