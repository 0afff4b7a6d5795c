// Bundle lays out a Mien that needs nothing of the checkout: the binary, the libraries that it loads,
// and their licences. make install and make dist run it, from the repository's root.
//
//	bundle PREFIX
package main

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

const (
	binary = "bin/mien"
	env    = ".deps/env"
)

// loadedLater matches the libraries that are opened at run time, and so are named by no other.
var loadedLater = []string{
	"libonnxruntime.so", "libonnxruntime_providers_*.so", "libavdevice.so.[0-9][0-9]", "libvulkan.so.1",
	"libcudnn*.so.9", "libnvrtc*.so.*", "libnvJitLink.so.*", // after make build GPU=cuda
}

func main() {
	if log.SetFlags(0); len(os.Args) != 2 {
		log.Fatal("usage: bundle PREFIX")
	}
	if err := bundle(os.Args[1]); err != nil {
		log.Fatal("cannot install Mien: ", err)
	}
}

func bundle(prefix string) error {
	libraries, err := closure()
	if err != nil {
		return err
	}
	lib, doc := filepath.Join(prefix, "lib", "mien"), filepath.Join(prefix, "share", "doc", "mien")
	// A process that still runs keeps the files that it has open.
	if err := errors.Join(os.RemoveAll(lib), os.RemoveAll(doc)); err != nil {
		return err
	}
	for _, name := range libraries {
		if err := install(filepath.Join(env, "lib", name), filepath.Join(lib, name), 0o755); err != nil {
			return err
		}
	}
	if err := documents(doc, libraries); err != nil {
		return err
	}
	patched := filepath.Join(lib, "mien")
	if output, err := exec.Command("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/mien", "--output", patched, binary).CombinedOutput(); err != nil {
		return fmt.Errorf("patchelf: %w: %s", err, output)
	}
	return errors.Join(install(patched, filepath.Join(prefix, binary), 0o755), os.Remove(patched))
}

// closure names the environment's libraries that Mien loads, by their paths within its lib. The others are
// the system's.
func closure() ([]string, error) {
	lib := os.DirFS(filepath.Join(env, "lib"))
	found, queue := map[string]bool{}, []string{binary}
	add := func(pattern string) bool {
		names, _ := fs.Glob(lib, pattern) // The patterns are well formed.
		for _, name := range names {
			if !found[name] {
				found[name] = true
				queue = append(queue, filepath.Join(env, "lib", name))
			}
		}
		return len(names) > 0
	}
	for _, pattern := range loadedLater {
		add(pattern)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		file, err := elf.Open(queue[0])
		if err != nil {
			return nil, err
		}
		needed, err := file.ImportedLibraries()
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		for _, name := range needed {
			if !add(name) {
				add("*/" + name) // PulseAudio, for one, keeps a library in a folder of its own.
			}
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func install(from, to string, mode os.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return write(to, content, mode)
}

func write(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, mode, renameio.WithTempDir(filepath.Dir(path)))
}
