package report

import (
	"math"
	"strconv"
)

// number is written with no more digits than the page needs, and as null if it is not known.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, math.Round(1e5*float64(n))/1e5, 'f', -1, 64), nil
}

func numbers[F float32 | float64](values []F) []number {
	converted := make([]number, len(values))
	for i, v := range values {
		converted[i] = number(v)
	}
	return converted
}
