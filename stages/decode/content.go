package decode

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"mien/codecs"
	"mien/codecs/video"
)

// ContentOf is codecs.ContentOf for any path that OpenFile takes, and so for numbered images too.
func ContentOf(path string) (codecs.Content, error) {
	images, err := video.ListNumbered(path)
	if err != nil {
		return codecs.Content{}, err
	} else if images == nil {
		return codecs.ContentOf(path)
	}
	var all codecs.Content
	hash := sha256.New()
	for _, image := range images {
		content, _ := codecs.ContentOf(image.Path) // Decoding reports an image that cannot be read.
		all.Size += content.Size
		fmt.Fprintln(hash, image.Number, content.Digest)
	}
	all.Digest = hex.EncodeToString(hash.Sum(nil)[:12])
	return all, nil
}
