package video_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/stretchr/testify/require"

	"mien/codecs/video"
	kit "mien/internal/testkit"
)

const password = "hunter2"

// systemAuthority is the one that the tests' process takes for the system's.
var systemAuthority = issue(nil, x509.Certificate{IsCA: true})

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "authorities")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "system.pem")
	if err := os.WriteFile(file, asPEM(systemAuthority), 0o600); err != nil {
		panic(err)
	}
	if err := os.Setenv("SSL_CERT_FILE", file); err != nil {
		panic(err)
	}
	m.Run()
}

// issue returns a certificate with its chain. With no authority, it signs itself.
func issue(authority *tls.Certificate, template x509.Certificate) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(err)
	}
	template.Subject = pkix.Name{CommonName: rand.Text()}
	template.BasicConstraintsValid = true
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: &template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		panic(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		panic(err)
	}
	return &tls.Certificate{Certificate: append([][]byte{der}, authority.Certificate...), Leaf: leaf, PrivateKey: key}
}

func asPEM(c *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]})
}

var (
	forAddress = x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	forName    = x509.Certificate{DNSNames: []string{"localhost"}}
)

// server is a camera behind TLS. It counts the requests that reach it.
type server struct {
	scheme, port string
	requests     atomic.Int64
	// answer is what an RTSP server says to DESCRIBE.
	answer base.Response
}

func (s *server) url(host, path string) string {
	return fmt.Sprintf("%s://viewer:%s@%s:%s%s", s.scheme, password, host, s.port, path)
}

func serveHTTPS(t *testing.T, certificate *tls.Certificate, handler http.HandlerFunc) *server {
	s := &server{scheme: "https"}
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	web.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}}
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	web.StartTLS()
	t.Cleanup(web.Close)
	_, s.port, _ = net.SplitHostPort(web.Listener.Addr().String())
	return s
}

func serveRTSPS(t *testing.T, certificate *tls.Certificate, answer base.Response) *server {
	s := &server{scheme: "rtsps", answer: answer}
	config := &tls.Config{Certificates: []tls.Certificate{*certificate}}
	rtsp := &gortsplib.Server{Handler: s, RTSPAddress: "127.0.0.1:0", TLSConfig: config}
	require.NoError(t, rtsp.Start())
	t.Cleanup(rtsp.Close)
	_, s.port, _ = net.SplitHostPort(rtsp.NetListener().Addr().String())
	return s
}

func (s *server) OnRequest(*gortsplib.ServerConn, *base.Request) { s.requests.Add(1) }

func (s *server) OnDescribe(*gortsplib.ServerHandlerOnDescribeCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return &base.Response{StatusCode: s.answer.StatusCode, Header: s.answer.Header}, nil, nil
}

var notFound = base.Response{StatusCode: base.StatusNotFound}

// camera trusts the given certificates.
func camera(t *testing.T, url string, given ...*tls.Certificate) video.Camera {
	c := video.Camera{URL: url, Transport: "tcp", Timeout: time.Minute}
	var text []byte
	for _, certificate := range given {
		text = append(text, asPEM(certificate)...)
	}
	if len(text) > 0 {
		c.Certificate = kit.Write(t, filepath.Join(t.TempDir(), "camera.pem"), string(text))
	}
	return c
}

func TestCertificateIsVerifiedBeforeAnyRequest(t *testing.T) {
	expired := forAddress
	expired.NotAfter = time.Now().Add(-time.Hour)
	own := issue(nil, x509.Certificate{NotAfter: expired.NotAfter})
	private := issue(nil, x509.Certificate{IsCA: true})
	intermediate := issue(systemAuthority, x509.Certificate{IsCA: true})
	given := func(certificates ...*tls.Certificate) []*tls.Certificate { return certificates }
	posing := issue(nil, forAddress)
	posing.Certificate = append(posing.Certificate, own.Certificate[0])

	for name, c := range map[string]struct {
		host    string
		served  *tls.Certificate
		given   []*tls.Certificate
		refusal string
	}{
		"public, by address":          {"127.0.0.1", issue(systemAuthority, forAddress), nil, ""},
		"public, by name":             {"localhost", issue(intermediate, forName), nil, ""},
		"public, with a file":         {"localhost", issue(intermediate, forName), given(own), ""},
		"public, for another name":    {"localhost", issue(systemAuthority, forAddress), nil, "does not name"},
		"public, for another address": {"127.0.0.1", issue(systemAuthority, forName), nil, "does not name"},
		"public, expired":             {"127.0.0.1", issue(systemAuthority, expired), nil, "expired"},
		"self-signed":                 {"127.0.0.1", issue(nil, forAddress), nil, "no known authority"},
		"own, nameless and expired":   {"127.0.0.1", own, given(private, own), ""},
		"another than its own":        {"127.0.0.1", posing, given(own), "no known authority"},
		"private":                     {"localhost", issue(private, forName), given(private), ""},
		"private, for another name":   {"localhost", issue(private, forAddress), given(private), "does not name"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, s := range []*server{serveHTTPS(t, c.served, http.NotFound), serveRTSPS(t, c.served, notFound)} {
				_, err := camera(t, s.url(c.host, "/live"), c.given...).Open(t.Context())
				if c.refusal == "" {
					require.ErrorContains(t, err, "404", s.scheme)
					continue
				}
				require.ErrorIs(t, err, video.ErrCertificate, s.scheme)
				require.ErrorContains(t, err, c.refusal)
				require.ErrorContains(t, err, "--certificate")
				require.NotContains(t, err.Error(), c.host)
				require.Zero(t, s.requests.Load(), s.scheme)
			}
		})
	}
}

func TestRedirectIsVerified(t *testing.T) {
	first, second := issue(systemAuthority, forAddress), issue(nil, forName)
	web, rtsp := serveHTTPS(t, second, http.NotFound), serveRTSPS(t, second, notFound)
	redirect := http.RedirectHandler(web.url("localhost", "/live"), http.StatusFound)
	plain := httptest.NewServer(redirect)
	defer plain.Close()
	moved := base.Response{StatusCode: base.StatusFound, Header: base.Header{"Location": {rtsp.url("localhost", "/live")}}}

	for url, target := range map[string]*server{
		plain.URL: web,
		serveHTTPS(t, first, redirect.ServeHTTP).url("127.0.0.1", "/live"): web,
		serveRTSPS(t, first, moved).url("127.0.0.1", "/live"):              rtsp,
	} {
		target.requests.Store(0)
		_, err := camera(t, url).Open(t.Context())
		require.ErrorIs(t, err, video.ErrCertificate, url)
		require.Zero(t, target.requests.Load())
		_, err = camera(t, url, second).Open(t.Context())
		require.ErrorContains(t, err, "404", url)
	}
}

func TestEachSegmentIsVerified(t *testing.T) {
	segment := kit.FFmpeg(t, "a.ts", "-f", "lavfi", "-i", "testsrc=size=64x64:duration=2", "-c:v", "libx264", "-bf", "0")
	serveSegment := func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, segment) }
	public, other := issue(systemAuthority, forAddress), issue(nil, forName)
	sound, strange := serveHTTPS(t, public, serveSegment), serveHTTPS(t, other, serveSegment)

	// packets reads from a live playlist that has a segment on each of the given servers, one after another.
	packets := func(n int, urls []string, given ...*tls.Certificate) error {
		var listed atomic.Int64
		playlist := serveHTTPS(t, public, func(w http.ResponseWriter, _ *http.Request) {
			text := "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n"
			for _, url := range urls[:min(int(listed.Add(1)), len(urls))] {
				text += "#EXTINF:0.1,\n" + url + "\n"
			}
			fmt.Fprint(w, text)
		})
		in, err := camera(t, playlist.url("127.0.0.1", "/live.m3u8"), given...).Open(t.Context())
		if err != nil {
			return err
		}
		defer in.Close()
		for range n {
			packet, err := in.Read()
			if err != nil {
				return err
			}
			packet.Free()
		}
		return nil
	}
	const intoSecondSegment = 60
	later := []string{sound.url("127.0.0.1", "/0.ts"), strange.url("localhost", "/1.ts")}
	require.ErrorIs(t, packets(1, later[1:]), video.ErrCertificate)
	require.ErrorIs(t, packets(intoSecondSegment, later), video.ErrCertificate)
	require.Zero(t, strange.requests.Load())
	require.NoError(t, packets(intoSecondSegment, later, other))
}

func TestCamerasDoNotShareTheirTrust(t *testing.T) {
	own := issue(nil, x509.Certificate{})
	url := serveHTTPS(t, own, http.NotFound).url("127.0.0.1", "/live")
	cameras := []video.Camera{camera(t, url), camera(t, url, own)}
	errs := make([]error, 32)
	var opening sync.WaitGroup
	for i := range errs {
		opening.Go(func() { _, errs[i] = cameras[i%2].Open(t.Context()) })
	}
	opening.Wait()
	for i, err := range errs {
		require.Equal(t, i%2 == 1, strings.Contains(err.Error(), "404 Not Found"), err)
	}
}

func TestFileWithNoCertificateIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "camera.pem")
	require.ErrorIs(t, video.Camera{Certificate: path}.CheckCertificate(), os.ErrNotExist)
	kit.Write(t, path, "a text")
	require.ErrorContains(t, video.Camera{Certificate: path}.CheckCertificate(), "no certificate in PEM form")
}
