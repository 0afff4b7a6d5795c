// Wheel packs the Python module and a bundle of Mien into a wheel, and prints the wheel's path.
// make wheel runs it, from the repository's root.
//
//	wheel BUNDLE FOLDER
package main

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"mien/codecs"
)

const (
	metadata = `Metadata-Version: 2.4
Name: mien
Version: %s
Summary: Facial expressions in videos, photos and cameras, as Arrow tables
License: Apache-2.0, bundled with FFmpeg under the GPL; see mien/bundle/share/doc/mien/licenses
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Requires-Python: >=3.14
Requires-Dist: pyarrow>=27
Description-Content-Type: text/markdown

%s`
	wheelFile = `Wheel-Version: 1.0
Generator: mien
Root-Is-Purelib: false
Tag: %s
`
	entryPoints = `[console_scripts]
mien = mien.__main__:main
`
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: wheel BUNDLE FOLDER")
	}
	path, err := pack(os.DirFS("."), os.DirFS(os.Args[1]), os.Args[2])
	if err != nil {
		log.Fatal("cannot make the wheel: ", err)
	}
	fmt.Println(path)
}

// pack writes the wheel into a folder, and returns its path.
func pack(repository, bundle fs.FS, folder string) (string, error) {
	platform, err := platformTag(bundle)
	if err != nil {
		return "", err
	}
	module, err := fs.Sub(repository, "python/mien")
	if err != nil {
		return "", err
	}
	manual, err := fs.ReadFile(repository, "docs/python.md")
	if err != nil {
		return "", err
	}
	name := "mien-" + codecs.Release()
	tag := "py3-none-" + platform
	path := filepath.Join(folder, name+"-"+tag+".whl")
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder), renameio.WithPermissions(0o666))
	if err != nil {
		return "", err
	}
	defer file.Cleanup() //nolint:errcheck // At worst a hidden file is left.

	info := name + ".dist-info"
	wheel := newArchive(file)
	wheel.addAll("mien", module)
	wheel.addAll("mien/bundle", bundle)
	wheel.add(info+"/METADATA", fmt.Appendf(nil, metadata, codecs.Release(), manual), plain)
	wheel.add(info+"/WHEEL", fmt.Appendf(nil, wheelFile, tag), plain)
	wheel.add(info+"/entry_points.txt", []byte(entryPoints), plain)
	if err := wheel.finish(info + "/RECORD"); err != nil {
		return "", err
	}
	return path, file.CloseAtomicallyReplace()
}
