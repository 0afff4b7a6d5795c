package detect

import (
	"math"
	"slices"
)

// unpaired stands for the partner of a row that has none.
const unpaired = -1

// assign pairs rows with columns, each once at most, for the highest sum of scores. It returns each row's
// column. A pair whose score is not above 0 is never made.
//
// This is the Hungarian method, by shortest augmenting paths. Each row has a further column to itself, at no
// cost, in which it stays unpaired.
func assign(scores [][]float64) []int {
	rows := len(scores)
	if rows == 0 {
		return nil
	}
	offered := len(scores[0])
	cost := func(row, column int) float64 {
		switch {
		case column == offered+row:
			return 0
		case column < offered && scores[row][column] > 0:
			return -scores[row][column]
		}
		return math.Inf(1)
	}
	columns := offered + rows
	columnOf, rowOf := slices.Repeat([]int{unpaired}, rows), slices.Repeat([]int{unpaired}, columns)
	rowPrice, columnPrice := make([]float64, rows), make([]float64, columns)
	distance, via, settled := make([]float64, columns), make([]int, columns), make([]bool, columns)

	for start := range rows {
		for column := range columns {
			distance[column] = math.Inf(1)
			settled[column] = false
		}
		// Grow the shortest paths from the new row, until one ends at a free column.
		nearest, reach := unpaired, 0.0
		for row := start; row != unpaired; row = rowOf[nearest] {
			nearest = unpaired
			for column := range columns {
				if settled[column] {
					continue
				}
				if d := reach + cost(row, column) - rowPrice[row] - columnPrice[column]; d < distance[column] {
					distance[column] = d
					via[column] = row
				}
				if nearest == unpaired || distance[column] < distance[nearest] {
					nearest = column
				}
			}
			settled[nearest] = true
			reach = distance[nearest]
		}
		rowPrice[start] += reach
		for column, row := range rowOf {
			if settled[column] && row != unpaired {
				rowPrice[row] += reach - distance[column]
				columnPrice[column] -= reach - distance[column]
			}
		}
		for column := nearest; column != unpaired; {
			row := via[column]
			rowOf[column] = row
			column, columnOf[row] = columnOf[row], column
		}
	}
	for row, column := range columnOf {
		if column >= offered {
			columnOf[row] = unpaired
		}
	}
	return columnOf
}
