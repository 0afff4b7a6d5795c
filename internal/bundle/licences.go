package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// documents writes the manual and the licences of all that is bundled.
func documents(dir string, libraries []string) error {
	licences := filepath.Join(dir, "licenses")
	packages, err := condaLicences(licences, libraries)
	modules, modulesErr := goLicences(filepath.Join(licences, "go"))
	err = errors.Join(err, modulesErr, write(filepath.Join(licences, "VERSIONS"), []byte(packages+modules+npmVersions()), 0o644),
		os.CopyFS(licences, os.DirFS(".deps/files/licenses")), os.CopyFS(licences, os.DirFS(".deps/web/licenses")),
		os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")), os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("examples")))
	for _, name := range []string{"README.md", "CHANGELOG.md", "LICENSE", "NOTICE"} {
		err = errors.Join(err, install(name, filepath.Join(dir, name), 0o644))
	}
	return err
}

// condaLicences copies those of the packages that the libraries come from, and lists these.
func condaLicences(dir string, libraries []string) (list string, err error) {
	records, err := filepath.Glob(filepath.Join(env, "conda-meta", "*.json"))
	for _, path := range records {
		var record struct {
			Name, Version, Build, License string
			Files                         []string
			Unpacked                      string `json:"extracted_package_dir"`
		}
		text, err := os.ReadFile(path)
		if err := errors.Join(err, json.Unmarshal(text, &record)); err != nil {
			return "", err
		}
		if !slices.ContainsFunc(record.Files, func(file string) bool { return slices.Contains(libraries, strings.TrimPrefix(file, "lib/")) }) {
			continue
		}
		list += fmt.Sprintf("conda-forge %s %s %s: %s\n", record.Name, record.Version, record.Build, record.License)
		if _, err := os.Stat(record.Unpacked); err != nil {
			return "", fmt.Errorf("the licence of %s has left conda's cache; run make clean, and try again", record.Name)
		}
		// A package with no text of its own is under the standard one that the list names.
		if err := os.CopyFS(filepath.Join(dir, record.Name), os.DirFS(filepath.Join(record.Unpacked, "info", "licenses"))); err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
	}
	return list, err
}

// goLicences copies those of the modules in the binary, and lists these.
func goLicences(dir string) (list string, err error) {
	output, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}", "./cmd/mien").Output()
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(output)))) {
		module := strings.SplitN(strings.TrimSpace(line), " ", 3)
		list += fmt.Sprintf("go %s %s\n", module[0], module[1])
		for _, pattern := range []string{"LICEN[CS]E", "LICEN[CS]E[.\\-]*", "NOTICE*", "COPYING*"} {
			texts, _ := filepath.Glob(filepath.Join(module[2], pattern))
			for _, text := range texts {
				err = errors.Join(err, install(text, filepath.Join(dir, module[0], filepath.Base(text)), 0o644))
			}
		}
	}
	return list, err
}

// npmVersions lists the libraries of the pages, by the names of their archives.
func npmVersions() (list string) {
	archives, _ := filepath.Glob(".deps/web/*.tgz") // The pattern is well formed.
	for _, archive := range archives {
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(archive), ".tgz"), "-")
		if name != "esbuild" { // which only joins the others
			list += fmt.Sprintf("npm %s %s\n", name, version)
		}
	}
	return list
}
