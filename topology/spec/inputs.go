package spec

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Within a folder, these are taken for video and images.
var (
	videoExtensions = strings.Fields(`.3g2 .3gp .264 .265 .asf .avi .dav .dv .f4v .flv .h264 .h265 .hevc .m2t .m2ts .m2v .m4v .mjpeg
	.mjpg .mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .ogv .qt .ts .vob .webm .wmv .y4m .apng .gif`)
	imageExtensions = strings.Fields(`.avif .bmp .heic .heif .jfif .jp2 .jpe .jpeg .jpg .pgm .png .ppm .tif .tiff .webp`)
)

func isImage(path string) bool {
	return slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(path)))
}

func isMedia(path string) bool {
	return isImage(path) || slices.Contains(videoExtensions, strings.ToLower(filepath.Ext(path)))
}

// lastNumber splits a file's name around the last number before its extension.
var lastNumber = regexp.MustCompile(`^(.*?)\d+(\D*\.\w+)$`)

// asSeries puts one pattern in the place of images whose names differ only in their last number.
func asSeries(paths []string) (inputs []string) {
	patternOf := func(path string) string {
		folder, name := filepath.Split(path)
		if around := lastNumber.FindStringSubmatch(name); around != nil && isImage(name) {
			return folder + around[1] + "%d" + around[2]
		}
		return path
	}
	members := map[string]int{}
	for _, path := range paths {
		members[patternOf(path)]++
	}
	listed := map[string]bool{}
	for _, path := range paths {
		if pattern := patternOf(path); members[pattern] > 1 {
			path = pattern
		}
		if !listed[path] {
			listed[path] = true
			inputs = append(inputs, path)
		}
	}
	return inputs
}

// Sources turns the inputs of a command line into sources like the template, each with a name of its own.
// A folder stands for the video and images in it and below it, in order of name and without hidden files.
// With a frame rate, a folder's numbered images are one clip.
// An input given twice counts once, under its first spelling. A folder that cannot be read, or has
// nothing to analyse, is passed to unusable.
func Sources(inputs []string, template Source, unusable func(path string, cause error)) ([]Source, error) {
	if err := template.Camera().CheckCertificate(); err != nil {
		return nil, err
	}
	var sources []Source
	seen := map[string]bool{}
	for i, input := range inputs {
		paths := []string{input}
		if info, err := os.Stat(input); err == nil && info.IsDir() {
			paths = media(input, nil, unusable)
			if template.FrameRate > 0 {
				paths = asSeries(paths)
			}
		}
		if len(paths) == 0 {
			unusable(input, errors.New("the folder holds no video or image"))
		}
		for _, path := range paths {
			source := template
			source.URL = path
			if err := source.settle(nil, func(path string) string { return path }); err != nil {
				return nil, fmt.Errorf("the URL in input %d %w", i+1, err)
			}
			if source.Live() && source.FrameRate > 0 {
				return nil, fmt.Errorf("--frame-rate %w", errCameraRate)
			}
			id := cmp.Or(source.RealPath(), source.URL)
			if !seen[id] {
				seen[id] = true
				sources = append(sources, source)
			}
		}
	}
	numberNamesakes(sources)
	return sources, nil
}

// media lists the video and images below a folder. It follows links, except back to a folder above.
func media(folder string, above []os.FileInfo, unusable func(string, error)) (paths []string) {
	info, err := os.Stat(folder)
	if err != nil || slices.ContainsFunc(above, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		unusable(folder, errors.Unwrap(err))
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := strings.TrimSuffix(folder, "/") + "/" + entry.Name()
		if target, err := os.Stat(path); err == nil && target.IsDir() {
			paths = append(paths, media(path, append(above, info), unusable)...)
		} else if isMedia(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
