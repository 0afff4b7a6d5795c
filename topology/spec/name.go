package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mien/codecs/video"
)

// Public returns the URL with no secret in it, or a file's path. Cameras that differ only in their
// secrets give the same text.
func (s Source) Public() string {
	if !hasScheme.MatchString(s.URL) {
		return s.URL
	}
	parts, _ := splitURL(s.URL, cameraSchemes...) // A URL that is not sound has no parts.
	return cmp.Or(s.withVariables, parts.public(nil))
}

// settle checks the URL, encodes its password, and gives the source its default name. filled says
// what came from variables, and resolve returns where a file's path leads. An error repeats none of the URL.
func (s *Source) settle(filled []filling, resolve func(path string) string) error {
	if hasScheme.MatchString(s.URL) {
		if err := s.settleAddress(filled); err != nil {
			return err
		}
	} else if s.mayHoldSecret(filled) && !exists(resolve(s.URL)) {
		return errMistyped
	}
	if s.Name == "" {
		s.Name = s.Public()
		s.Unnamed = true
	}
	if !utf8.ValidString(s.Name) {
		s.Name = strings.Trim(strconv.Quote(s.Name), `"`) // Tables hold UTF-8 alone.
	}
	if !s.Live() {
		s.URL = resolve(s.URL)
	}
	return nil
}

// mayHoldSecret reports whether what has no scheme may be something else than a path. A variable can hold
// a secret of any shape, so it must give a name such as a video or a webcam has.
func (s Source) mayHoldSecret(filled []filling) bool {
	recognised := isMedia(s.URL) || video.IsWebcam(s.URL) || s.URL == video.Stdin
	return likeURL(s.URL) || len(filled) > 0 && !recognised
}

func (s *Source) settleAddress(filled []filling) error {
	parts, err := splitURL(strings.TrimSpace(s.URL), cameraSchemes...)
	if err != nil {
		return err
	}
	indent := len(s.URL) - len(strings.TrimLeftFunc(s.URL, unicode.IsSpace))
	for i := range filled {
		filled[i].start -= indent
		filled[i].end -= indent
	}
	s.URL = parts.full()
	if public := parts.public(filled); public != parts.public(nil) {
		s.withVariables = public
	}
	return nil
}

// numberNamesakes ends the names that several sources share with #1, #2 and so on. The numbers follow
// the URLs, shortest first and then by alphabet, with the user name and password counting last. So
// they do not depend on the order of the sources, and no guess at a secret can be tested against them.
func numberNamesakes(sources []Source) {
	namesakes := map[string][]*Source{}
	for i := range sources {
		namesakes[sources[i].Name] = append(namesakes[sources[i].Name], &sources[i])
	}
	withoutUser := func(s *Source) string { return s.URL[strings.LastIndex(s.URL, "@")+1:] }
	for _, group := range namesakes {
		if len(group) == 1 {
			continue
		}
		slices.SortFunc(group, func(a, b *Source) int {
			first, second := withoutUser(a), withoutUser(b)
			return cmp.Or(cmp.Compare(len(first), len(second)), cmp.Compare(first, second), cmp.Compare(a.URL, b.URL))
		})
		for i, source := range group {
			source.Name += fmt.Sprintf("#%d", i+1)
		}
	}
}
