package codecs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
)

// Content tells one file from another by samples of its bytes, so a long recording is known at once.
type Content struct {
	Size int64 `cbor:"1,keyasint" json:"size"`
	// Digest is of blocks that are spread evenly from the file's start to its end.
	Digest string `cbor:"2,keyasint" json:"digest"`
	// Tail is of the last block alone. A recording that goes on keeps that block, although its header may change.
	Tail string `cbor:"3,keyasint" json:"tail"`
}

// Folders store digests of these samples, so the numbers never change.
const (
	sampleBytes = 64 << 10
	samples     = 16
)

// ContentOf reads the samples of a regular file.
func ContentOf(path string) (Content, error) {
	file, err := os.Open(path)
	if err != nil {
		return Content{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Content{}, err
	}
	content := Content{Size: info.Size()}
	if content.Digest, err = digestOf(spreadBlocks(file, content.Size)); err != nil {
		return Content{}, err
	}
	content.Tail, err = digestOf(lastBlock(file, content.Size))
	return content, err
}

// GrewInto reports whether the file at path is a longer version of this content: the whole of a copy
// that was cut off, or a recording that went on.
func (c Content) GrewInto(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() <= c.Size {
		return false
	}
	tail, err := digestOf(lastBlock(file, c.Size))
	return err == nil && tail == c.Tail
}

// spreadBlocks reads the samples of a file's first size bytes. A small file is read whole.
func spreadBlocks(file io.ReaderAt, size int64) io.Reader {
	if size <= samples*sampleBytes {
		return io.NewSectionReader(file, 0, size)
	}
	var blocks []io.Reader
	for i := range int64(samples) {
		offset := i * (size - sampleBytes) / (samples - 1)
		blocks = append(blocks, io.NewSectionReader(file, offset, sampleBytes))
	}
	return io.MultiReader(blocks...)
}

// lastBlock reads the end of a file's first size bytes, and leaves out a small file's header.
func lastBlock(file io.ReaderAt, size int64) io.Reader {
	length := min(sampleBytes, size/2)
	return io.NewSectionReader(file, size-length, length)
}

func digestOf(data io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, data)
	return hex.EncodeToString(hash.Sum(nil)[:12]), err
}

// RealPath returns the one spelling of a file's place: from the root, with no link among its folders.
// A link to the file itself has a name of its own, and so counts as another file.
func RealPath(path string) string {
	folder, name := filepath.Split(path)
	if !filepath.IsAbs(folder) {
		working, _ := os.Getwd() // With no working folder, the path stays relative.
		folder = cmp.Or(working, ".") + "/" + folder
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return filepath.Join(folder, name)
}
