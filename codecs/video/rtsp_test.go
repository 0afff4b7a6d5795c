package video_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/conn"
	"github.com/icholy/digest"
	"github.com/pion/rtp"
	"github.com/stretchr/testify/require"

	"mien/codecs/video"
	kit "mien/internal/testkit"
)

// guard checks logins as a camera does, and counts the wrong ones.
type guard struct {
	// challenge is the end of its WWW-Authenticate header, or Basic.
	challenge string
	// fickle gives each nonce one use.
	fickle       bool
	nonce, wrong atomic.Int64
}

func (g *guard) header() string {
	if g.challenge == "Basic" {
		return `Basic realm="camera"`
	}
	return fmt.Sprintf(`Digest realm="camera", nonce="n%d"%s`, g.nonce.Load(), g.challenge)
}

func (g *guard) admits(method, uri, authorization string) bool {
	if authorization == "" {
		return false
	}
	want := "Basic dmlld2VyOmh1bnRlcjI="
	if given, err := digest.ParseCredentials(authorization); err == nil {
		challenge, _ := digest.ParseChallenge(g.header())
		if given.Nonce != challenge.Nonce {
			return false
		}
		right, _ := digest.Digest(challenge,
			digest.Options{Method: method, URI: uri, Username: "viewer", Password: password, Cnonce: given.Cnonce, Count: given.Nc})
		want, authorization = right.Response, given.Response
	}
	if authorization != want {
		g.wrong.Add(1)
	} else if g.fickle {
		g.nonce.Add(1)
	}
	return authorization == want
}

// oneFrameCamera speaks RTSP. It sends one frame to each viewer, and then nothing, not even an answer.
func oneFrameCamera(t *testing.T, g *guard) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for viewer, err := listener.Accept(); err == nil; viewer, err = listener.Accept() {
			go serveOneFrame(viewer, g)
		}
	}()
	return listener.Addr().String()
}

func serveOneFrame(viewer net.Conn, g *guard) {
	defer viewer.Close()
	c := conn.NewConn(bufio.NewReader(viewer), viewer)
	for request, err := c.ReadRequest(); err == nil; request, err = c.ReadRequest() {
		response := &base.Response{StatusCode: base.StatusOK, Header: base.Header{"CSeq": request.Header["CSeq"]}}
		switch {
		case !g.admits(string(request.Method), request.URL.String(), strings.Join(request.Header["Authorization"], "")):
			response.StatusCode = base.StatusUnauthorized
			response.Header["WWW-Authenticate"] = base.HeaderValue{g.header()}
		case strings.Contains(request.URL.Path, "echo"):
			response.StatusCode, response.StatusMessage = base.StatusNotFound, request.URL.String()
		case request.Method == base.Describe:
			response.Header["Content-Type"] = base.HeaderValue{"application/sdp"}
			response.Body = []byte("v=0\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n")
		case request.Method == base.Setup:
			response.Header["Transport"] = request.Header["Transport"]
		}
		playing := request.Method == base.Play && response.StatusCode == base.StatusOK
		if playing { // Some cameras start before they answer.
			packet, _ := (&rtp.Packet{Header: rtp.Header{Version: 2, PayloadType: 96, Marker: true}, Payload: []byte{0x65, 0x88, 1}}).Marshal()
			_ = c.WriteInterleavedFrame(&base.InterleavedFrame{Payload: packet}, make([]byte, 64))
		}
		_ = c.WriteResponse(response)
		if playing {
			_, _ = io.Copy(io.Discard, viewer)
		}
	}
}

func guardedMJPEG(t *testing.T, g *guard, picture string) (address string) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.admits(r.Method, r.RequestURI, r.Header.Get("Authorization")) {
			w.Header().Set("WWW-Authenticate", g.header())
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for range 3 {
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", len(picture), picture)
		}
	}))
	t.Cleanup(web.Close)
	return web.Listener.Addr().String()
}

func TestEveryLoginWorksAndAWrongPasswordIsSentOnce(t *testing.T) {
	picture := kit.Read(t, kit.FFmpeg(t, "a.jpg", "-f", "lavfi", "-i", "testsrc=size=64x64", "-frames:v", "1"))
	for name, g := range map[string]*guard{
		"basic":               {challenge: "Basic"},
		"MD5":                 {},
		"MD5 with qop":        {challenge: `, qop="auth", algorithm=MD5`},
		"SHA-256":             {challenge: `, algorithm="SHA-256"`},
		"SHA-256 with qop":    {challenge: `, qop="auth", opaque="o", algorithm=SHA-256`},
		"a nonce for one use": {fickle: true},
	} {
		t.Run(name, func(t *testing.T) {
			for scheme, address := range map[string]string{"rtsp": oneFrameCamera(t, g), "http": guardedMJPEG(t, g, picture)} {
				g.wrong.Store(0)
				in, err := camera(t, scheme+"://viewer:"+password+"@"+address+"/live?channel=1").Open(t.Context())
				require.NoError(t, err, scheme)
				packet, err := in.Read()
				require.NoError(t, err, "a frame comes without waiting for the next")
				require.True(t, packet.Key())
				packet.Free()
				in.Close()
				require.Zero(t, g.wrong.Load(), scheme)

				_, err = camera(t, scheme+"://viewer:wrong@"+address+"/live").Open(t.Context())
				require.ErrorIs(t, err, video.ErrPassword, scheme)
				require.EqualValues(t, 1, g.wrong.Load(), scheme)
			}
		})
	}
}

func TestSilentRTSPCameraTimesOutOnce(t *testing.T) {
	t.Parallel()
	c := camera(t, "rtsp://viewer:"+password+"@"+oneFrameCamera(t, &guard{})+"/live")
	c.Timeout = 4 * time.Second
	in, err := c.Open(t.Context())
	require.NoError(t, err)
	packet, err := in.Read()
	require.NoError(t, err)
	packet.Free()
	start := time.Now()
	_, err = in.Read()
	in.Close()
	require.EqualError(t, err, "nothing came for 4s")
	require.Less(t, time.Since(start), 2*c.Timeout)
}

func TestRTSPErrorsHoldNoPartOfTheURL(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	closed := httptest.NewServer(nil)
	closed.Close()
	for address, want := range map[string]string{
		oneFrameCamera(t, &guard{}):     "404 Not Found",
		web.Listener.Addr().String():    "",
		closed.Listener.Addr().String(): "connection refused",
	} {
		c := camera(t, "rtsp://viewer:"+password+"@"+address+"/echo/100%/"+password)
		c.Timeout = 3 * time.Second
		_, err := c.Open(t.Context())
		require.ErrorContains(t, err, want)
		require.NotRegexp(t, password+"|127.0.0.1", err.Error())
	}
}
