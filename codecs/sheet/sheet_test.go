package sheet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"mien/codecs/sheet"
)

func read(text string) (rows []string, err error) {
	err = sheet.Parse("a.csv", strings.NewReader(text), []string{"name|who", "start_time", "note?"}, func(row sheet.Row) error {
		seconds, err := row.Seconds(1, 1)
		rows = append(rows, fmt.Sprint(row.Cells[0], " at ", seconds))
		return err
	})
	return rows, err
}

func TestSheetsAsPeopleSaveThem(t *testing.T) {
	clean := "name,start_time\nZoë,75.5\n\"a, b\",3600\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("name\tstart_time\r\nZoë\t75,5\r\na, b\t3600\r\n")
	require.NoError(t, err)
	for _, text := range []string{
		clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), wide, strings.ReplaceAll(clean, "\n", "\r"),
		"sep=;\nStudy 1;;\n\n Start Time ;WHO;\n75,500;Zoë;\n;;\n3600;a, b\n",
		"name, start_time, other\nZoë, 1:15.5\nname, start_time, other\n\"a, b\", 1:00:00, x,,",
	} {
		rows, err := read(text)
		require.NoError(t, err, text)
		require.Equal(t, []string{"Zoë at 75.5", "a, b at 3600"}, rows)
	}
}

func TestNamesThatAPersonWouldCallTheSame(t *testing.T) {
	for _, name := range []string{" Neutral", "neutral.", "ｎｅｕｔｒａｌ"} {
		require.Equal(t, "neutral", sheet.Key(name))
	}
}

func TestAmbiguousSheetsAreRefused(t *testing.T) {
	for text, message := range map[string]string{
		"name,start_time (ms)\na,1":     "no row names the columns name, start_time",
		"name,start_time\na,1,5":        "a.csv:2: the row has 3 cells",
		"name,start_time\na,\"1,500\"":  "decimals or thousands",
		"name,start_time\n\na,NaN":      "a.csv:3: start_time is \"NaN\", which is not seconds",
		"name,start_time\na,":           "start_time is empty",
		"name,start_time\ncaf\xe9,1":    "not UTF-8",
		"name,start_time,Name\na,1,b":   "two columns",
		"name,start_time\n\"a,1\nb,2\n": "line 2",
		"PK\x03\x04":                    "it is a workbook",
	} {
		_, err := read(text)
		require.ErrorContains(t, err, message)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("title\nname;start_time\n\"a\";1:02,5\n")
	f.Fuzz(func(t *testing.T, text string) {
		if rows, err := read(text); err == nil {
			require.LessOrEqual(t, len(rows), strings.Count(text, "\n"))
		}
	})
}
