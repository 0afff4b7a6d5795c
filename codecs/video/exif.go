package video

import (
	"os"

	"github.com/bep/imagemeta"
)

// FFmpeg reads the EXIF orientation of a JPEG, but not of these.
var withEXIF = map[string]imagemeta.ImageFormat{"png_pipe": imagemeta.PNG, "tiff_pipe": imagemeta.TIFF, "webp_pipe": imagemeta.WebP}

// turns has the display matrix of each orientation but the usual one.
var turns = map[uint16][9]int32{
	2: {0: -1, 4: 1}, 3: {0: -1, 4: -1}, 4: {0: 1, 4: -1}, 5: {1: 1, 3: 1}, 6: {1: 1, 3: -1}, 7: {1: -1, 3: -1}, 8: {1: -1, 3: 1},
}

// orient has the decoder turn a photo as its EXIF data says. One whose data is damaged stays as it is stored.
func (f *File) orient(path string) {
	format, tagged := withEXIF[f.formatName()]
	if !tagged || f.file.seekable == 0 {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	_, _ = imagemeta.Decode(imagemeta.Options{R: file, ImageFormat: format, Sources: imagemeta.EXIF, HandleTag: func(tag imagemeta.TagInfo) error {
		if orientation, ok := tag.Value.(uint16); ok && tag.Tag == "Orientation" {
			f.decoder.display = turns[orientation]
			return imagemeta.ErrStopWalking
		}
		return nil
	}})
}
