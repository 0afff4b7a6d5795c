package camera

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/bluenviron/gortsplib/v5"
	"github.com/bluenviron/gortsplib/v5/pkg/base"
	"github.com/bluenviron/gortsplib/v5/pkg/description"
	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/pion/rtp"
)

// Server serves cameras over RTSP and TCP, to those who know its secret path.
type Server struct {
	server  *gortsplib.Server
	cameras []*Camera
	prefix  string
	// streams has one for H.264 under false, and one for H.265.
	streams map[bool]*gortsplib.ServerStream
	players sync.WaitGroup
}

// Serve listens at HOST:PORT.
func Serve(address string, cameras []*Camera) (*Server, error) {
	s := &Server{cameras: cameras, prefix: "/token=" + rand.Text() + "/"}
	const packets = 4096 // of the largest key frame
	s.server = &gortsplib.Server{Handler: handler{s}, RTSPAddress: address, WriteQueueSize: packets, DisableRTCPSenderReports: true}
	if err := s.server.Start(); err != nil {
		return nil, fmt.Errorf("cannot serve RTSP: %w", err)
	}
	s.streams = map[bool]*gortsplib.ServerStream{}
	for h265, codec := range map[bool]format.Format{
		false: &format.H264{PayloadTyp: 96, PacketizationMode: 1},
		true:  &format.H265{PayloadTyp: 96},
	} {
		media := &description.Media{Type: description.MediaTypeVideo, Formats: []format.Format{codec}}
		stream := &gortsplib.ServerStream{Server: s.server, Desc: &description.Session{Medias: []*description.Media{media}}}
		if err := stream.Initialize(); err != nil {
			s.Close()
			return nil, err
		}
		s.streams[h265] = stream
	}
	return s, nil
}

// URL returns what each camera's address starts with. Its number, from 0, ends it.
func (s *Server) URL() string { return "rtsp://" + s.server.NetListener().Addr().String() + s.prefix }

// Close ends every connection.
func (s *Server) Close() {
	for _, stream := range s.streams {
		stream.Close()
	}
	s.server.Close()
	s.players.Wait()
}

// handler has the methods that gortsplib calls.
type handler struct{ *Server }

func (h handler) camera(path string) (*Camera, *base.Response) {
	text, ours := strings.CutPrefix(path, h.prefix)
	if i, err := strconv.Atoi(text); ours && err == nil && i >= 0 && i < len(h.cameras) {
		return h.cameras[i], &base.Response{StatusCode: base.StatusOK}
	}
	return nil, &base.Response{StatusCode: base.StatusNotFound}
}

func (h handler) find(path string) (*base.Response, *gortsplib.ServerStream, error) {
	camera, response := h.camera(path)
	if camera == nil {
		return response, nil, nil
	}
	return response, h.streams[camera.footage.h265], nil
}

func (h handler) OnDescribe(c *gortsplib.ServerHandlerOnDescribeCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return h.find(c.Path)
}

func (h handler) OnSetup(c *gortsplib.ServerHandlerOnSetupCtx) (*base.Response, *gortsplib.ServerStream, error) {
	return h.find(c.Path)
}

func (h handler) OnPlay(c *gortsplib.ServerHandlerOnPlayCtx) (*base.Response, error) {
	camera, response := h.camera(c.Path)
	if camera != nil && c.Session.UserData() == nil {
		ctx, stop := context.WithCancel(context.Background())
		c.Session.SetUserData(stop)
		h.players.Go(func() {
			_ = h.play(camera.show(ctx), c.Session) // It ends with the viewer, who otherwise connects again.
			c.Session.Close()
		})
	}
	return response, nil
}

func (h handler) OnSessionClose(c *gortsplib.ServerHandlerOnSessionCloseCtx) {
	if stop, playing := c.Session.UserData().(context.CancelFunc); playing {
		stop()
	}
}

// rtpEncoder cuts the units of a frame into packets.
type rtpEncoder interface {
	Encode(units [][]byte) ([]*rtp.Packet, error)
}

func packetiser(codec format.Format) (rtpEncoder, error) {
	if h265, ok := codec.(*format.H265); ok {
		return h265.CreateEncoder()
	}
	return codec.(*format.H264).CreateEncoder()
}

func (h handler) play(s *showing, session *gortsplib.ServerSession) error {
	media := h.streams[s.footage.h265].Desc.Medias[0]
	encoder, err := packetiser(media.Formats[0])
	if err != nil {
		return err
	}
	for {
		f, at, err := s.next()
		var units h264.AnnexB // H.265 has the same framing.
		if err != nil || units.Unmarshal(f.data) != nil {
			return err
		}
		packets, err := encoder.Encode(units)
		for _, packet := range packets {
			if packet.Timestamp = uint32(at.Microseconds() * 9 / 100); err == nil {
				err = session.WritePacketRTP(media, packet)
			}
		}
		if err != nil {
			return err
		}
	}
}
