package video

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

var (
	// ErrRecording means that an address serves a file, which would be analysed again at each reconnection.
	ErrRecording = errors.New("this is a recording, not a camera: download it and give its path")
	// ErrPassword means that a camera refused the login. It may lock the account if that happens often.
	ErrPassword = errors.New("the user name or password was refused (write % in a password as %25)")
)

const userAgent = "Mien"

func silence(timeout time.Duration) error { return fmt.Errorf("nothing came for %s", timeout) }

// Camera says how to reach a live source.
type Camera struct {
	// URL is an RTSP or HTTP address, with any password percent-encoded, or a webcam's path.
	URL string
	// Transport is "tcp" or "udp", for RTSP.
	Transport string
	// Timeout limits connecting, and the wait for each frame.
	Timeout time.Duration
	// Certificate is the path of a PEM file, or empty. It holds certificates that are trusted as they
	// are, whatever their names and dates, and also as authorities beside the system's.
	Certificate string
}

// Connection is an open camera. It is for one goroutine at a time.
type Connection interface {
	// NewDecoder returns a decoder for its packets. Each thread beyond the first delays the frames by one.
	NewDecoder(threads int) (*Decoder, error)
	// Read waits for the next compressed frame. It returns io.EOF if the camera ends the stream.
	Read() (Packet, error)
	// Stamped reports whether the timestamps are the camera's own.
	Stamped() bool
	// Segmented reports whether frames come seconds' worth at a time, as in HLS.
	Segmented() bool
	// Close disconnects. The packets and decoders stay valid.
	Close()
}

// Open connects, for as long as ctx lasts. Nothing that the camera says can make it open a local file, and no
// error holds any part of the URL. Each TLS connection, also to a redirect or a segment, has its certificate
// verified before a request is sent. A wrong password is sent once.
func (c Camera) Open(ctx context.Context) (Connection, error) {
	start()
	trust, err := c.trust()
	switch {
	case err != nil:
		return nil, err
	case IsWebcam(c.URL):
		return c.openWebcam(ctx)
	case strings.HasPrefix(c.URL, "rtsp"):
		return c.openRTSP(ctx, trust)
	}
	return c.openHTTP(ctx, trust)
}

// urlParts finds a URL's scheme, user and password, host and port, path, and query.
var urlParts = regexp.MustCompile(`(?s)^(\w+)://(?:([^/?#]*)@)?([^/?#]*)([^?]*)\??(.*)$`)

// address parses the URL. url.Parse would refuse some paths that cameras have, and cut others at a #.
func (c Camera) address() *url.URL {
	parts := urlParts.FindStringSubmatch(c.URL)
	if parts == nil {
		return new(url.URL)
	}
	address := &url.URL{Scheme: parts[1], Host: parts[3], Path: unescape(parts[4]), RawPath: parts[4], RawQuery: parts[5]}
	if parts[2] != "" {
		name, password, _ := strings.Cut(parts[2], ":")
		address.User = url.UserPassword(unescape(name), unescape(password))
	}
	return address
}

// unescape undoes percent-encoding, unless the text has a stray %.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
