package spec

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mien/codecs/video"
)

var (
	hasScheme = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+]+://`)
	// Cameras also take passwords and tokens as parameters, in the query or in the path.
	secretParameter = regexp.MustCompile(`(?i)((?:pass|pwd|pw|token|key|secret|auth|sig)[a-z_]*=)[^&/;]*`)
)

// Live reports whether the source is a camera.
func (s Source) Live() bool { return hasScheme.MatchString(s.URL) || video.IsWebcam(s.URL) }

// Camera returns how to reach a live source.
func (s Source) Camera() video.Camera {
	return video.Camera{URL: s.URL, Transport: s.Transport, Timeout: s.Timeout}
}

// Public returns the URL with no password in it.
func (s Source) Public() string {
	if !hasScheme.MatchString(s.URL) {
		return s.URL
	}
	_, public, _ := address(s.URL, cameraSchemes...)
	return public
}

var cameraSchemes = []string{"rtsp", "rtsps", "http", "https"}

// Settle checks the URL, encodes its password, and gives the source its default name.
func (s *Source) Settle() (err error) {
	if hasScheme.MatchString(s.URL) {
		var full string
		if full, _, err = address(strings.TrimSpace(s.URL), cameraSchemes...); err != nil {
			return err
		}
		s.URL = full
	}
	if s.Name == "" {
		s.Name = s.Public()
		s.Unnamed = true
	}
	if !utf8.ValidString(s.Name) {
		s.Name = strings.Trim(strconv.Quote(s.Name), `"`) // Tables hold UTF-8 alone.
	}
	return nil
}

// address reads a URL whose password may be typed raw or percent-encoded. It returns it encoded, and
// with no secret in it. An error repeats none of it.
func address(raw string, schemes ...string) (full, public string, err error) {
	scheme, rest, _ := strings.Cut(raw, "://")
	if scheme = strings.ToLower(scheme); !slices.Contains(schemes, scheme) {
		return "", "", fmt.Errorf("must start with %s://", strings.Join(schemes, ":// or "))
	}
	credentials := ""
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if strings.ContainsAny(rest[:at], "/?") {
			return "", "", errors.New("has / or ? before an @: in a password write / as %2F and ? as %3F; after the host write @ as %40")
		}
		user, password, hasPassword := strings.Cut(rest[:at], ":")
		if credentials = encode(user); hasPassword {
			credentials += ":" + encode(password)
		}
		credentials, rest = credentials+"@", rest[at+1:]
	}
	host, _, _ := strings.Cut(rest, "/")
	if parsed, err := url.Parse("//" + host); err != nil || parsed.Hostname() == "" {
		return "", "", fmt.Errorf("must look like %s://USER:PASSWORD@HOST:PORT, with any , in a password written as %%2C", scheme)
	}
	return scheme + "://" + credentials + rest, scheme + "://" + secretParameter.ReplaceAllString(rest, "${1}***"), nil
}

// encode percent-encodes text, unless that has been done.
func encode(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}
