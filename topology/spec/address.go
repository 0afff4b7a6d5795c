package spec

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// mask stands for the end of a URL that may hold a secret.
const mask = "***"

var (
	cameraSchemes = []string{"rtsp", "rtsps", "http", "https"}
	hasScheme     = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+]+://`)
	// hostAndPort is stricter than url.Parse, which lets a host hold & and =.
	hostAndPort = regexp.MustCompile(`^([\pL\pN_.-]+|\[[0-9A-Fa-f:.]+(%[\w.-]+)?\])(:[0-9]*)?$`)
	// parameters finds the first segment of a path that holds parameters, or else the query or fragment.
	parameters = regexp.MustCompile(`/[^/?#]*([=&;]|%3[Dd])|[?#]`)
)

// urlParts are the parts of a URL as it was typed. Joined in this order, they give the URL.
type urlParts struct {
	scheme string // with its ://
	user   string // secret; with its @
	place  string // the host and the path, up to and with the /, ? or # that starts the parameters
	rest   string // secret; keys too, since the tail of a password that holds & looks like a key
}

// splitURL reads a URL whose password may be typed raw or percent-encoded. An error repeats none of it.
func splitURL(raw string, schemes ...string) (urlParts, error) {
	scheme, rest, found := strings.Cut(raw, "://")
	if !found || !slices.Contains(schemes, strings.ToLower(scheme)) {
		return urlParts{}, fmt.Errorf("must start with %s://", strings.Join(schemes, ":// or "))
	}
	hostAt := strings.LastIndex(rest, "@") + 1
	parts := urlParts{scheme: scheme + "://", user: rest[:hostAt], place: rest[hostAt:]}
	if strings.ContainsAny(parts.user, "/?") {
		return urlParts{}, errors.New("has / or ? before an @: in a password write / as %2F and ? as %3F; " +
			"after the host write @ as %40")
	}
	host := parts.place
	if end := strings.IndexAny(host, "/?#"); end >= 0 {
		host = host[:end]
	}
	if !hostAndPort.MatchString(host) {
		return urlParts{}, fmt.Errorf("must look like %s://USER:PASSWORD@HOST:PORT, with any , in a password written as %%2C",
			strings.ToLower(scheme))
	}
	if match := parameters.FindStringIndex(parts.place); match != nil {
		parts.rest = parts.place[match[0]+1:]
		parts.place = parts.place[:match[0]+1]
	}
	return parts, nil
}

// full returns the URL with its user name and password percent-encoded.
func (p urlParts) full() string {
	user := ""
	if p.user != "" {
		name, password, hasPassword := strings.Cut(strings.TrimSuffix(p.user, "@"), ":")
		user = encode(name)
		if hasPassword {
			user += ":" + encode(password)
		}
		user += "@"
	}
	return strings.ToLower(p.scheme) + user + p.place + p.rest
}

// public returns the URL without its secrets. Where a variable filled a part that is otherwise shown,
// the variable's name stands there.
func (p urlParts) public(filled []filling) string {
	shown := strings.ToLower(p.scheme) + p.user + p.place
	var public strings.Builder
	named := -1 // the index in filled of the last variable that was written
	for at := range len(shown) {
		if at >= len(p.scheme) && at < len(p.scheme)+len(p.user) {
			continue
		}
		i := slices.IndexFunc(filled, func(f filling) bool { return f.start <= at && at < f.end })
		if i < 0 {
			public.WriteByte(shown[at])
		} else if i != named {
			public.WriteString("${" + filled[i].name + "}")
			named = i
		}
	}
	endsInVariable := named >= 0 && filled[named].end >= len(shown)+len(p.rest)
	if p.rest != "" && !endsInVariable {
		public.WriteString(mask)
	}
	return public.String()
}

// address returns a broker's URL with its password encoded, and with no secret in it.
// An error repeats none of it.
func address(raw string, schemes ...string) (full, public string, err error) {
	parts, err := splitURL(raw, schemes...)
	if err != nil {
		return "", "", err
	}
	if _, err := url.Parse(parts.full()); err != nil { // A client would say so with the whole URL.
		return "", "", errors.New("has a stray % or a control character after its host")
	}
	return parts.full(), parts.public(nil), nil
}

// encode percent-encodes text, unless that has been done.
func encode(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}
