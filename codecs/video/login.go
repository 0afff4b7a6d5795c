package video

import (
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/icholy/digest"
)

// login answers a camera's challenges, which are the same in RTSP and HTTP.
type login struct {
	// user is nil if the URL has none.
	user *url.Userinfo
	// digest is the last challenge for one, and count the requests that have answered it.
	digest *digest.Challenge
	count  int
	basic  bool
}

// challenged takes the WWW-Authenticate headers of a response. As in FFmpeg, the last digest counts.
func (l *login) challenged(headers []string) {
	for _, header := range headers {
		if challenge, err := digest.ParseChallenge(header); err == nil && digest.CanDigest(challenge) {
			l.digest = challenge
			l.count = 0
		}
		l.basic = l.basic || strings.HasPrefix(strings.ToLower(header), "basic")
	}
}

// authorization returns the header for a request, or nothing if there is no challenge that it can answer.
func (l *login) authorization(method, uri string) string {
	password, _ := l.user.Password()
	switch {
	case l.user == nil:
		return ""
	case l.digest != nil:
		l.count++
		options := digest.Options{Method: method, URI: uri, Count: l.count, Username: l.user.Username(), Password: password}
		credentials, _ := digest.Digest(l.digest, options) // CanDigest has ruled its errors out.
		return credentials.String()
	case l.basic:
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.user.Username()+":"+password))
	}
	return ""
}
