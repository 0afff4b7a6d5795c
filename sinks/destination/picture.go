package destination

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"slices"
)

// Picture is a PNG or a JPEG that a command writes, and its value is that command's name. The file is
// known by a comment with the name and a digest of the rest, so a picture that was edited is the user's.
type Picture string

// Kind returns the kind of the command's pictures.
func (p Picture) Kind() Kind {
	return Kind{Extensions: []string{".png", ".jpg", ".jpeg"}, Own: byContent(func(file *os.File) bool {
		const largest = 256 << 20
		data, err := io.ReadAll(io.LimitReader(file, largest))
		return err == nil && p.marked(data)
	})}
}

// Write writes a picture to a file of that Kind, in the format that the file's name says.
func (p Picture) Write(to File, picture image.Image) error {
	var plain bytes.Buffer
	var err error
	if to.Extension() == ".png" {
		err = png.Encode(&plain, picture)
	} else {
		err = jpeg.Encode(&plain, picture, &jpeg.Options{Quality: 90})
	}
	if err != nil {
		return err
	}
	return to.Write(func(file *os.File) error {
		offset, comment := p.comment(plain.Bytes())
		_, err := file.Write(slices.Insert(plain.Bytes(), offset, comment...))
		return err
	})
}

// comment returns the PNG chunk or JPEG segment that marks a file, and the offset at which it goes in.
// Its offset and its length depend only on the format.
func (p Picture) comment(plain []byte) (offset int, comment []byte) {
	text := fmt.Sprintf("Mien %s, sha256:%x", p, sha256.Sum256(plain))
	if bytes.HasPrefix(plain, []byte("\x89PNG")) {
		const afterHeader = 33
		chunk := []byte("tEXtSoftware\x00" + text)
		comment = binary.BigEndian.AppendUint32(nil, uint32(len(chunk)-len("tEXt")))
		comment = append(comment, chunk...)
		return afterHeader, binary.BigEndian.AppendUint32(comment, crc32.ChecksumIEEE(chunk))
	}
	const afterStart, commentMarker = 2, "\xff\xfe"
	comment = binary.BigEndian.AppendUint16([]byte(commentMarker), uint16(2+len(text)))
	return afterStart, append(comment, text...)
}

// marked reports whether a file holds the comment that the rest of it calls for.
func (p Picture) marked(data []byte) bool {
	offset, sample := p.comment(data)
	end := offset + len(sample)
	if len(data) < end {
		return false
	}
	_, comment := p.comment(slices.Concat(data[:offset], data[end:]))
	return bytes.Equal(data[offset:end], comment)
}
