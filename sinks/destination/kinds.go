package destination

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"regexp"
	"strings"

	"mien/codecs/video"
	"mien/sinks/format"
	"mien/sinks/web"
)

// comparisonTitle starts the title of the page that compares models.
const comparisonTitle = "Mien: models on "

var (
	// Report is the page about a results folder. It is known by its head.
	Report = Kind{Extensions: []string{".html", ".htm"}, Piped: true, Own: byContent(func(page *os.File) bool {
		title := web.Title(page)
		return title != "" && !strings.HasPrefix(title, comparisonTitle)
	})}
	// Comparison is the page about models. It is known by its head.
	Comparison = Kind{Extensions: Report.Extensions, Piped: true, Own: byContent(func(page *os.File) bool {
		return strings.HasPrefix(web.Title(page), comparisonTitle)
	})}
	// Video is an annotated MP4. It is known by the encoding tool that it names.
	Video = Kind{Extensions: []string{".mp4", ".m4v"}, Own: byContent(func(file *os.File) bool { return encodedByMien(file) })}
	// Study is a study's table, or a site's figures. It is known by its columns.
	Study = Kind{Extensions: []string{".csv", ".parquet", ".arrow", ".jsonl"}, Piped: true, Own: isStudy}
)

// byContent opens a file for own. A file that cannot be read is nobody's own.
func byContent(own func(*os.File) bool) func(path string) bool {
	return func(path string) bool {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		return own(file)
	}
}

// studyTables has the first and the last columns of each kind of Study, as a pattern.
var studyTables = regexp.MustCompile(`(?s)^(` +
	`participant,stream,(stimulus,)?onset,offset,(.*,)?usable,(.*,)?(episodes[^,]*|blink_rate)|` +
	`(.*,)?measure,n,mean,sd,low,high|` +
	`start,end,stream,zone,covered,.*,valence)$`)

// isStudy knows the first columns and the last, so a table to which the user has added one is the user's.
func isStudy(path string) bool {
	columns, err := format.Format(strings.TrimPrefix(extension(path), ".")).Columns(path)
	return err == nil && studyTables.MatchString(strings.Join(columns, ","))
}

// encodedByMien reads the name of the encoding tool in an MP4.
func encodedByMien(file io.ReaderAt) bool {
	content := io.NewSectionReader(file, 0, 1<<62)
	for _, name := range []string{"moov", "udta", "meta", "ilst", "\xa9too", "data"} {
		content = box(content, name)
		if name == "meta" { // Its boxes follow a version and flags.
			content = io.NewSectionReader(content, 4, max(content.Size()-4, 0))
		}
	}
	const typeAndLocale = 8
	tool := make([]byte, len(video.Tool))
	_, err := content.ReadAt(tool, typeAndLocale)
	return err == nil && bytes.Equal(tool, []byte(video.Tool))
}

// box returns the content of the first MP4 box with a name, which is empty if there is none. Each box
// starts with its length and its name.
func box(boxes *io.SectionReader, name string) *io.SectionReader {
	const headerBytes = 8
	header := make([]byte, headerBytes)
	for offset := int64(0); ; {
		_, err := boxes.ReadAt(header, offset)
		length := int64(binary.BigEndian.Uint32(header))
		if err != nil || length < headerBytes {
			return io.NewSectionReader(boxes, 0, 0)
		}
		if string(header[4:]) == name {
			return io.NewSectionReader(boxes, offset+headerBytes, length-headerBytes)
		}
		offset += length
	}
}
