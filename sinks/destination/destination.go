// Package destination guards the single files that commands write. Such a file takes the place of
// nothing but the command's own earlier output, unless the user says so, and never of an input or of
// anything in a results folder.
package destination

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Stdout is the path that stands for standard output.
const Stdout = "-"

// ErrCannotWrite marks a fault of the file system. Any other error of Check is a wrong choice of name.
var ErrCannotWrite = errors.New("cannot write")

// Kind is what a command writes.
type Kind struct {
	// Extensions are the endings that the file's name may have, in lower case and with their dots.
	Extensions []string
	// Piped is set if the output may go to Stdout.
	Piped bool
	// Own reports whether the command wrote the regular file at path, which is not empty.
	Own func(path string) bool
}

// File is where a command's output goes.
type File struct {
	Path string
	Kind Kind
	// Overwrite allows a file that is not the command's own to be replaced.
	Overwrite bool
	// Inputs are the paths of files that are never replaced. They need not exist.
	Inputs []string
}

// Extension returns the ending of the file's name, in lower case and with its dot.
func (f File) Extension() string { return extension(f.Path) }

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Check says why the file may not or cannot be written. Call it before the work. It changes nothing.
func (f File) Check() error {
	if f.Path == Stdout && f.Kind.Piped {
		return nil
	}
	pending, err := f.begin()
	if err != nil {
		return err
	}
	return pending.Cleanup()
}

// Write has fill write a file, which appears at Path only once it is whole. A file that it replaces
// passes on its mode, and a link to such a file stays a link.
func (f File) Write(fill func(*os.File) error) error {
	if f.Path == Stdout && f.Kind.Piped {
		return fill(os.Stdout)
	}
	pending, err := f.begin()
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // At worst a hidden file is left.
	info, err := pending.Stat()
	if err != nil {
		return err
	}
	// Even if the file is to be read-only, fill may open it again by its name.
	if err := pending.Chmod(info.Mode() | 0o600); err != nil {
		return err
	}
	if err := fill(pending.File); err != nil {
		return err
	}
	if _, err := f.target(); err != nil { // Another file may have taken the name during the work.
		return err
	}
	if err := pending.Chmod(info.Mode()); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// begin opens a hidden file next to the target.
func (f File) begin() (*renameio.PendingFile, error) {
	target, err := f.target()
	if err != nil {
		return nil, err
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, f.cannotWrite(err)
	}
	return pending, nil
}

// target returns the path that Path leads to through any links, if a file may be written there.
func (f File) target() (string, error) {
	if f.Path == Stdout {
		return "", fmt.Errorf("this cannot go to standard output; name a file that ends in %s", f.Kind.endings())
	}
	existing, err := os.Stat(f.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", f.cannotWrite(err)
	}
	switch {
	case existing != nil && existing.IsDir():
		return "", fmt.Errorf("%s is a folder; name a file that ends in %s", f.Path, f.Kind.endings())
	case existing != nil && !existing.Mode().IsRegular():
		return "", fmt.Errorf("%s is a device, a pipe or a socket; name a file that ends in %s", f.Path, f.Kind.endings())
	case existing != nil && f.isInput(existing):
		return "", fmt.Errorf("%s is an input, which is never replaced; choose another name", f.Path)
	case !slices.Contains(f.Kind.Extensions, f.Extension()):
		return "", fmt.Errorf("%q must end in %s", f.Path, f.Kind.endings())
	}

	target, err := resolve(f.Path)
	if err != nil {
		return "", f.cannotWrite(err)
	}
	switch {
	case inResults(f.Path) || inResults(target):
		return "", fmt.Errorf("%s lies among the tables and records of a results folder; choose another place", f.Path)
	case extension(target) != f.Extension():
		return "", fmt.Errorf("%s is a link to %s, which is another kind of file; choose another name", f.Path, target)
	case existing != nil && existing.Size() > 0 && !f.Overwrite && !f.Kind.Own(target):
		return "", fmt.Errorf("%s exists, and is not known as this command's own output; "+
			"choose another name, or replace it with --overwrite", f.Path)
	}
	return target, nil
}

func (f File) isInput(file fs.FileInfo) bool {
	return slices.ContainsFunc(f.Inputs, func(path string) bool {
		input, err := os.Stat(path)
		return err == nil && os.SameFile(input, file)
	})
}

// cannotWrite gives the cause under the name that the user chose, not under that of a hidden file.
func (f File) cannotWrite(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%w %s: %w", ErrCannotWrite, f.Path, err)
}

func (k Kind) endings() string {
	last := len(k.Extensions) - 1
	if last == 0 {
		return k.Extensions[0]
	}
	return strings.Join(k.Extensions[:last], ", ") + " or " + k.Extensions[last]
}
