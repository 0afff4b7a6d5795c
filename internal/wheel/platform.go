package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io/fs"
	"log"
	"path"
	"slices"
	"strings"
)

// glibc lists the libraries that every manylinux system has from glibc.
var glibc = strings.Fields(`ld-linux-x86-64.so.2 libc.so.6 libm.so.6 libmvec.so.1 libdl.so.2 libpthread.so.0 librt.so.1
	libresolv.so.2 libutil.so.1 libanl.so.1`)

// glibcFeatures gives the minor version of glibc that brought each need that has no number.
var glibcFeatures = map[string]int{"GLIBC_ABI_DT_RELR": 36}

func isELF(content []byte) bool { return bytes.HasPrefix(content, []byte(elf.ELFMAG)) }

// platformTag returns the manylinux tag of the oldest glibc on which all of a bundle's code loads. A bundle
// that needs more of the system than glibc, as one with CUDA does, gets the tag that promises nothing.
func platformTag(bundle fs.FS) (string, error) {
	libraries, versions, err := systemNeeds(bundle)
	if err != nil {
		return "", err
	}
	others := slices.DeleteFunc(libraries, func(name string) bool { return slices.Contains(glibc, name) })
	newest := 0
	for _, version := range versions {
		minor, known := glibcMinor(version)
		if !known {
			others = append(others, version)
		}
		newest = max(newest, minor)
	}
	if len(others) > 0 {
		log.Print("the wheel is not manylinux, since it needs these of the system: ", strings.Join(others, ", "))
		return "linux_x86_64", nil
	}
	return fmt.Sprintf("manylinux_2_%d_x86_64", newest), nil
}

// glibcMinor returns 34 for GLIBC_2.34.
func glibcMinor(version string) (minor int, known bool) {
	if _, err := fmt.Sscanf(version, "GLIBC_2.%d", &minor); err == nil {
		return minor, true
	}
	minor, known = glibcFeatures[version]
	return minor, known
}

// systemNeeds lists the libraries that a bundle's code needs from outside it, and the versions of their symbols.
func systemNeeds(bundle fs.FS) (libraries, versions []string, err error) {
	paths, err := code(bundle)
	if err != nil {
		return nil, nil, err
	}
	bundled := func(library string) bool {
		return slices.ContainsFunc(paths, func(name string) bool { return path.Base(name) == library })
	}
	for _, name := range paths {
		needed, symbols, err := imports(bundle, name)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		libraries = append(libraries, slices.DeleteFunc(needed, bundled)...)
		for _, need := range symbols {
			for _, version := range need.Needs {
				if !bundled(need.Name) {
					versions = append(versions, version.Dep)
				}
			}
		}
	}
	slices.Sort(libraries)
	slices.Sort(versions)
	return slices.Compact(libraries), slices.Compact(versions), nil
}

// code lists a bundle's program and libraries.
func code(bundle fs.FS) (paths []string, err error) {
	err = fs.WalkDir(bundle, "lib", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, name)
		}
		return err
	})
	return append(paths, "bin/mien"), err
}

// imports returns the libraries that a file of code names, and the versions that it needs of them.
func imports(bundle fs.FS, name string) ([]string, []elf.DynamicVersionNeed, error) {
	content, err := fs.ReadFile(bundle, name)
	if err != nil {
		return nil, nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return nil, nil, err
	}
	libraries, err := file.ImportedLibraries()
	if err != nil || file.SectionByType(elf.SHT_GNU_VERNEED) == nil {
		return libraries, nil, err
	}
	versions, err := file.DynamicVersionNeeds()
	return libraries, versions, err
}
