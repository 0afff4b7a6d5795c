package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"io"
	"io/fs"
	"strconv"
	"time"

	"github.com/klauspost/compress/flate"
)

// The modes of a wheel's files.
const (
	plain      fs.FileMode = 0o644
	executable fs.FileMode = 0o755
)

// modified is the time of every file, so that the same files give the same wheel.
var modified = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// archive is a wheel that is being written. It keeps its first error for finish.
type archive struct {
	zip *zip.Writer
	// record has each file's name, digest and size.
	record [][]string
	err    error
}

func newArchive(w io.Writer) *archive {
	a := &archive{zip: zip.NewWriter(w)}
	a.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.DefaultCompression)
	})
	return a
}

func (a *archive) add(name string, content []byte, mode fs.FileMode) {
	if a.err != nil {
		return
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified}
	header.SetMode(mode)
	var file io.Writer
	file, a.err = a.zip.CreateHeader(header)
	if a.err == nil {
		_, a.err = file.Write(content)
	}
	sum := sha256.Sum256(content)
	digest := "sha256=" + base64.RawURLEncoding.EncodeToString(sum[:])
	a.record = append(a.record, []string{name, digest, strconv.Itoa(len(content))})
}

// addAll adds a tree of files under a folder, without Python's caches.
func (a *archive) addAll(folder string, tree fs.FS) {
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		content, err := fs.ReadFile(tree, name)
		mode := plain
		if isELF(content) {
			mode = executable
		}
		a.add(folder+"/"+name, content, mode)
		return err
	})
	a.err = cmp.Or(a.err, err)
}

// finish adds the list of the files under this name, and ends the archive.
func (a *archive) finish(name string) error {
	var list bytes.Buffer
	err := csv.NewWriter(&list).WriteAll(append(a.record, []string{name, "", ""}))
	a.add(name, list.Bytes(), plain)
	return cmp.Or(a.err, err, a.zip.Close())
}
