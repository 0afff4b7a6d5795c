package flight

import (
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/flight"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"mien/codecs"
	"mien/internal/synthetic"
	"mien/sinks/access"
	"mien/sinks/format"
)

func TestAClientWithItsDefaultsGetsEveryRowOfALargePart(t *testing.T) {
	const rows = 9000
	random, want := rand.New(rand.NewPCG(1, 1)), make([]float32, rows)
	for _, f := range []format.Format{format.Arrow, format.Parquet} {
		folder := synthetic.Store(t, f, func(write func(...*codecs.Frame)) {
			for i := range rows {
				face := synthetic.Noisy(1, random)
				want[i] = face.Landmarks[0]
				write(synthetic.Frame("a.mp4", i, face))
			}
		})
		address, stop, err := Serve("127.0.0.1:0", access.Policy{}, Rows{Run: folder.Run, Stored: folder.Read})
		require.NoError(t, err)
		t.Cleanup(stop)
		client, err := flight.NewClientWithMiddleware(address.String(), nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, client.Close()) })
		stream, err := client.DoGet(t.Context(), &flight.Ticket{Ticket: []byte(`{"table": "faces"}`)})
		require.NoError(t, err)
		reader, err := flight.NewRecordReader(stream)
		require.NoError(t, err)
		var got []float32
		for reader.Next() {
			landmarks := column(reader.Record(), "landmarks").(*array.List)
			for row := range landmarks.Len() {
				first, _ := landmarks.ValueOffsets(row)
				got = append(got, landmarks.ListValues().(*array.Float32).Value(int(first)))
			}
		}
		require.NoError(t, reader.Err())
		require.Equal(t, want, got)
	}
}
