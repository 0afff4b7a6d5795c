// Package results reads an output folder: its tables, in whichever format, and its runs' manifests.
package results

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mien/codecs"
	"mien/sinks/format"
)

const datePrefix = "date="

var partPattern = regexp.MustCompile(`^part-` + codecs.RunIDPattern + `-\d{6,}\.\w+$`)

// Part is the path of one of a table's files.
type Part string

// NewPart returns the part of a table in dir that a run's journal with this number gives, for rows
// with this time. A file's rows have none.
func NewPart(dir, table string, microseconds int64, run string, journal int, f format.Format) Part {
	day := ""
	if microseconds != 0 {
		day = datePrefix + time.UnixMicro(microseconds).UTC().Format(time.DateOnly)
	}
	return Part(filepath.Join(dir, table, day, fmt.Sprintf("part-%s-%06d.%s", run, journal, f)))
}

// Format returns that of the file.
func (p Part) Format() format.Format {
	return format.Format(strings.TrimPrefix(filepath.Ext(string(p)), "."))
}

// Day returns the start of the day on which a camera's rows were finished, and false for a file's.
func (p Part) Day() (time.Time, bool) { return dayOf(filepath.Dir(string(p))) }

func dayOf(folder string) (time.Time, bool) {
	day, err := time.Parse(datePrefix+time.DateOnly, filepath.Base(folder))
	return day, err == nil
}

// Parts lists those that Mien wrote to a table, or to any for "". Each stream's rows are in order in them.
func Parts(dir, table string) ([]Part, error) {
	return partsOn(dir, table, func(days []string) []string { return days })
}

// partsOn is Parts for the undated parts, and for those in some of the days' folders. choose gets a table's
// folders in order.
func partsOn(dir, table string, choose func(days []string) []string) (parts []Part, err error) {
	for _, t := range codecs.Tables(codecs.Run{}) {
		if table != "" && table != t.Name {
			continue
		}
		days, err := glob(dir, t.Name+"/"+datePrefix+"*")
		if err != nil {
			return nil, err
		}
		for _, folder := range append([]string{filepath.Join(dir, t.Name)}, choose(days)...) {
			paths, err := glob(folder, "part-*")
			if err != nil {
				return nil, err
			}
			for _, path := range paths {
				if partPattern.MatchString(filepath.Base(path)) && Part(path).Format().Known() {
					parts = append(parts, Part(path))
				}
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(a.Journal(), b.Journal()) })
	return parts, nil
}

// Table returns the name of the part's table.
func (p Part) Table() string { return filepath.Base(p.tableFolder()) }

func (p Part) tableFolder() string {
	folder := filepath.Dir(string(p))
	if strings.HasPrefix(filepath.Base(folder), datePrefix) {
		return filepath.Dir(folder)
	}
	return folder
}

// Run returns the id of the run whose journal gave the part.
func (p Part) Run() string {
	name := strings.TrimPrefix(filepath.Base(string(p)), "part-")
	return name[:strings.LastIndex(name, "-")]
}

// Journal returns the number of the journal that gave the part. It rises from run to run.
func (p Part) Journal() int {
	name := strings.TrimSuffix(string(p), filepath.Ext(string(p)))
	number, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:]) // The pattern of parts has digits there.
	return number
}

// Journals lists the journals in a folder, whose rows are not in its tables yet.
func Journals(dir string) ([]string, error) { return glob(dir, ".mien/journal-*") }

// glob keeps dir itself from being read as a pattern.
func glob(dir, pattern string) ([]string, error) {
	paths, err := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths, err
}
