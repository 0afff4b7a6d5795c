package video

// #include "ffmpeg.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/liberrors"
	"github.com/pion/rtp"
)

// rtpTimeBase is the unit of video's timestamps in RTP.
var rtpTimeBase = C.AVRational{num: 1, den: 90_000}

// rtspCamera is an RTSP session.
type rtspCamera struct {
	client *gortsplib.Client
	track  *track
	frames chan compressed
	// ctx ends with the session, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
	// watchdog ends the session unless it is put off by timeout, again and again.
	watchdog *time.Timer
	timeout  time.Duration
	watchers sync.WaitGroup
}

func (c Camera) openRTSP(ctx context.Context, trust *trust) (Connection, error) {
	const early = 64 // Frames may come before the answer to PLAY, and must not hold it up.
	r := &rtspCamera{client: c.rtspClient(trust), frames: make(chan compressed, early), timeout: c.Timeout}
	if err := r.client.Start(); err != nil {
		return nil, err
	}
	r.ctx, r.end = context.WithCancelCause(ctx)
	r.watchdog = time.AfterFunc(r.timeout, func() { r.end(silence(r.timeout)) })
	r.watchers.Go(func() { r.end(describe(r.client.Wait())) })
	r.watchers.Go(func() {
		<-r.ctx.Done()
		r.client.Close()
	})
	if err := r.play((*base.URL)(c.address()).CloneWithoutCredentials()); err != nil {
		r.end(err)
		r.Close()
		return nil, context.Cause(r.ctx)
	}
	return r, nil
}

func (c Camera) rtspClient(trust *trust) *gortsplib.Client {
	address := c.address()
	client := &gortsplib.Client{
		Scheme:         address.Scheme,
		Host:           address.Host,
		Protocol:       new(gortsplib.ProtocolTCP),
		UserAgent:      userAgent,
		DialTLSContext: trust.dial,
		ListenPacket:   listenForVideo,
		AnyPortEnable:  true, // The sender's address is still checked.
		// The watchdog comes first. It also notices a camera that sends only reports, and no frames.
		ReadTimeout:           2 * c.Timeout,
		InitialUDPReadTimeout: 2 * c.Timeout,
		WriteTimeout:          c.Timeout,
		// The decoder finds out what was lost.
		OnPacketsLost: func(uint64) {},
		OnDecodeError: func(error) {},
	}
	if c.Transport == "udp" && address.Scheme == "rtsp" {
		client.Protocol = new(gortsplib.ProtocolUDP)
	}
	// gortsplib's own login knows neither qop nor a nonce that changes, and follows a redirect to any host.
	login := &login{user: address.User}
	client.OnResponse = func(response *base.Response) { login.challenged(response.Header["WWW-Authenticate"]) }
	client.OnRequest = func(request *base.Request) {
		header := login.authorization(string(request.Method), request.URL.CloneWithoutCredentials().String())
		if header != "" && client.Host == address.Host {
			request.Header["Authorization"] = base.HeaderValue{header}
		}
	}
	return client
}

// listenForVideo opens a UDP port with room for a key frame's packets, or as much as the system allows.
func listenForVideo(network, address string) (net.PacketConn, error) {
	socket, err := net.ListenPacket(network, address)
	if err == nil {
		_ = socket.(*net.UDPConn).SetReadBuffer(4 << 20)
	}
	return socket, err
}

// play asks for the first video track.
func (r *rtspCamera) play(address *base.URL) error {
	if _, err := ask(func() (*base.Response, error) { return r.client.Options(address) }); err != nil {
		return err
	}
	session, err := ask(func() (*description.Session, error) {
		session, _, err := r.client.Describe(address)
		return session, err
	})
	if err != nil {
		return err
	}
	if r.track, err = chooseTrack(session, r.deliver); err != nil {
		return err
	}
	if _, err := ask(func() (*base.Response, error) { return r.client.Setup(session.BaseURL, r.track.media, 0, 0) }); err != nil {
		return err
	}
	r.client.OnPacketRTP(r.track.media, r.track.format, func(packet *rtp.Packet) { r.track.add(packet) })
	_, err = ask(func() (*base.Response, error) { return r.client.Play(nil) })
	return err
}

// ask makes a request, and makes it once more if the answer was a challenge to log in.
func ask[T any](request func() (T, error)) (T, error) {
	answer, err := request()
	if errors.Is(describe(err), ErrPassword) {
		answer, err = request()
	}
	return answer, describe(err)
}

// describe puts an error of gortsplib in words of our own. Its text could hold the URL, or what the camera echoes.
func describe(err error) error {
	var status liberrors.ErrClientBadStatusCode
	var errno syscall.Errno
	switch {
	case err == nil, errors.Is(err, ErrCertificate):
		return err
	case errors.As(err, &status) && status.Code == base.StatusUnauthorized:
		return ErrPassword
	case errors.As(err, &status):
		return fmt.Errorf("the camera answered %d %s", status.Code, cmp.Or(base.StatusMessages[status.Code], "to a request"))
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return io.EOF
	case errors.As(err, new(*net.DNSError)):
		return errors.New("its host name was not found")
	case errors.As(err, &errno):
		return errno
	}
	return fmt.Errorf("it does not answer as an RTSP camera should (%T)", err)
}

func (r *rtspCamera) deliver(frame compressed) {
	select {
	case r.frames <- frame:
	case <-r.ctx.Done():
	}
}

func (r *rtspCamera) Read() (Packet, error) {
	r.watchdog.Reset(r.timeout)
	select {
	case frame := <-r.frames:
		r.watchdog.Stop()
		p := NewPacket(frame.data, frame.key)
		p.packet.pts = C.int64_t(frame.stamp)
		p.packet.time_base = rtpTimeBase
		return p, nil
	case <-r.ctx.Done():
		return Packet{}, context.Cause(r.ctx)
	}
}

func (r *rtspCamera) NewDecoder(threads int) (*Decoder, error) {
	parameters := C.avcodec_parameters_alloc()
	defer func() { C.avcodec_parameters_free(&parameters) }()
	parameters.codec_type = C.AVMEDIA_TYPE_VIDEO
	parameters.codec_id = C.avcodec_descriptor_get_by_name(cString(r.track.codec)).id
	size := len(r.track.header)
	parameters.extradata = (*C.uint8_t)(C.av_mallocz(C.size_t(size + C.AV_INPUT_BUFFER_PADDING_SIZE)))
	parameters.extradata_size = C.int(copy(unsafe.Slice((*byte)(parameters.extradata), size), r.track.header))
	return newDecoder(parameters, rtpTimeBase, threads)
}

func (*rtspCamera) Stamped() bool   { return true }
func (*rtspCamera) Segmented() bool { return false }

func (r *rtspCamera) Close() {
	r.watchdog.Stop()
	r.end(nil)
	r.watchers.Wait()
}
