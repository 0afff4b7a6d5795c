package spec

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errMistyped = errors.New("names no file and is no camera's address, such as rtsp://USER:PASSWORD@HOST/PATH; " +
	"look for a missing : or /, and for stray quotes or spaces (it is not shown, as it may hold a password)")

// signsOfURL matches what a URL has, however it is mistyped, and a file's path hardly ever has.
var signsOfURL = regexp.MustCompile(`(?is)` + strings.Join([]string{
	`://`,
	`^[^\w/.]*(rtsps?|https?)\s*([:;]|//|\\)`, // a scheme
	`:.*@`,                        // a password
	`\?.*=`,                       // a query
	`^[^\w/.]*[\w.-]+:[0-9]+/`,    // a host and a port
	`^[^\w/.]*\w[\w-]*\.\w.*/.*=`, // a host, and a path with parameters
}, "|"))

// likeURL reports whether text that names no file may be a URL, and so hold a secret.
func likeURL(text string) bool {
	return signsOfURL.MatchString(text) || strings.ContainsAny(text, "=?@&;#") && !isMedia(text)
}

// partOfURL reports whether an unknown key of a mapping may be a part of a URL, and so of a password.
// Between { and }, a comma cuts a URL that has no quotes, and its tail becomes a key with no value.
func partOfURL(mapping *yaml.Node, key string, value *yaml.Node) bool {
	cutOff := mapping.Style&yaml.FlowStyle != 0 && value.Tag == "!!null" && value.Value == ""
	return cutOff || strings.ContainsAny(key, ":/?#@=&;")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// flagName matches the start of an argument that holds both a flag and its value.
var flagName = regexp.MustCompile(`^(--[\w-]+=|--|-\w=?)`)

// HideArguments returns a message without the secrets of those arguments of a command line that are
// URLs, sound or mistyped. It is for errors that repeat an argument which stood in the wrong place.
func HideArguments(message string, arguments []string) string {
	shown := map[string]string{}
	for _, argument := range arguments {
		value := flagName.ReplaceAllString(argument, "")
		isOption := !signsOfURL.MatchString(value) && !strings.Contains(value, "/") // as in width=2
		if isOption || !likeURL(value) || exists(value) {
			continue
		}
		public := mask
		if parts, err := splitURL(value, slices.Concat(cameraSchemes, []string{"nats", "tls"})...); err == nil {
			public = parts.public(nil)
		}
		quoted := strconv.Quote(value)
		shown[value] = public
		shown[quoted[1:len(quoted)-1]] = public
		shown[filepath.Clean(value)] = public
		if argument == "--"+value { // An unknown flag is repeated up to its =.
			name, _, _ := strings.Cut(value, "=")
			shown["--"+name] = "--" + public
		}
	}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, text := range slices.SortedFunc(maps.Keys(shown), longestFirst) {
		message = strings.ReplaceAll(message, text, shown[text])
	}
	return message
}
