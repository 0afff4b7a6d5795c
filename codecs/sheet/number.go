package sheet

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	decimal = regexp.MustCompile(`^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?$`)
	// Only a sheet with semicolons between its cells is sure to mean decimals by this.
	thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)
	clock     = regexp.MustCompile(`^(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)$`)
)

// Number reads cell i, which has a point or a comma before any decimals.
func (r Row) Number(i int) (float64, error) { return r.number(i, r.Cells[i], "a number") }

func (r Row) number(i int, text, kind string) (float64, error) {
	text = strings.Replace(text, "\u2212", "-", 1) // the typographic minus
	switch name := firstName(r.columns[i]); {
	case text == "":
		return 0, fmt.Errorf("%s is empty", name)
	case thousands.MatchString(text) && r.separator != ';':
		return 0, fmt.Errorf("%s is %q, whose comma may mark decimals or thousands; write a point, or no comma", name, text)
	case !decimal.MatchString(text):
		return 0, fmt.Errorf("%s is %q, which is not %s", name, r.Cells[i], kind)
	}
	return strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
}

// Seconds reads cell i as a time. A bare number counts units of so many seconds. A cell may also have a unit
// of its own, s or ms, or be M:SS or H:MM:SS with any decimals.
func (r Row) Seconds(i int, unit float64) (seconds float64, err error) {
	text := r.Cells[i]
	if parts := clock.FindStringSubmatch(text); parts != nil {
		for _, part := range parts[1:] {
			n, _ := strconv.ParseFloat(strings.Replace("0"+part, ",", ".", 1), 64) // The pattern has checked it.
			seconds = 60*seconds + n
		}
		return seconds, nil
	}
	if number, found := strings.CutSuffix(text, "ms"); found {
		text, unit = number, 0.001
	} else if number, found := strings.CutSuffix(text, "s"); found {
		text, unit = number, 1
	}
	count, err := r.number(i, strings.TrimSpace(text), "seconds, as in 75.5 or 1:15.5")
	return count / (1 / unit), err // Dividing by 1000 is exact where multiplying by 0.001 is not.
}
