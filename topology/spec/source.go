package spec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"mien/codecs"
	"mien/codecs/video"
	"mien/internal/setting"
	"mien/stages/detect"
)

// Source is a camera or a file.
type Source struct {
	Name      string        `yaml:"name" doc:"Any text; the stream column. By default a file's path, or a camera's URL without its secrets."`
	URL       string        `yaml:"url" required:"true" expand:"later" doc:"rtsp(s)://, http(s)://, /dev/videoN, or a file's path."`
	FPS       float64       `yaml:"fps" rows:"true" min:"0" max:"1000" doc:"Frames to analyse each second. 0 takes them all."`
	FrameRate float64       `yaml:"frame_rate" rows:"true" min:"0" max:"100000" doc:"The frames a second at which a file was recorded, in place of its own timestamps. For numbered images and bare streams."`
	MinFace   float64       `yaml:"min_face" rows:"true" min:"12" max:"4096" doc:"The smallest face, in pixels. By default faces from about 1/28 of the long side are found, and from 1/40 in a crowd; smaller ones cost more."`
	FOV       float64       `yaml:"fov" rows:"true" default:"60" min:"1" max:"170" doc:"The field of view along the frame's long side, in degrees, for head_z and gaze."`
	Remember  time.Duration `yaml:"remember" rows:"true" default:"60s" min:"0s" max:"24h" doc:"How long a camera knows a person who has left its view. A file knows people to its end. With 0s, in either, each track is a person of its own."`
	Zones     Zones         `yaml:"zones" rows:"true"`
	Transport string        `yaml:"transport" default:"tcp" oneof:"tcp udp" doc:"For RTSP."`
	Timeout   time.Duration `yaml:"timeout" default:"5s" min:"100ms" max:"10m" doc:"How long a camera may be silent before Mien reconnects. HLS gets a segment and a half more."`

	Certificate setting.Path `yaml:"certificate" doc:"For rtsps and https: a PEM file with the camera's own certificate, or with an authority that the system does not know."`

	// Unnamed is set when the user gave no name, and Name is the default one.
	Unnamed bool
	// withVariables is what Public returns, where a variable fills a part of the URL that it would show.
	withVariables string
}

var errCameraRate = errors.New("is for files; a camera's frames have their own times, and fps takes fewer of them")

// Live reports whether the source is a camera.
func (s Source) Live() bool { return hasScheme.MatchString(s.URL) || video.IsWebcam(s.URL) }

// RealPath returns the one spelling of a file's path. It is empty for a camera and for standard input.
func (s Source) RealPath() string {
	if s.Live() || s.URL == video.Stdin {
		return ""
	}
	return codecs.RealPath(s.URL)
}

// Camera returns how to reach a live source.
func (s Source) Camera() video.Camera {
	return video.Camera{URL: s.URL, Transport: s.Transport, Timeout: s.Timeout, Certificate: string(s.Certificate)}
}

// Zones narrow a source to parts of its frame.
type Zones struct {
	Watch  []Polygon          `yaml:"watch" max:"64" doc:"Only faces whose centre is in one of these count."`
	Ignore []Polygon          `yaml:"ignore" max:"64" doc:"Faces whose centre is in one of these do not count."`
	Areas  map[string]Polygon `yaml:"areas" max:"64" doc:"Places by name, for visits, windows and rules. They may overlap, and change nothing about which faces count."`
}

// Polygon lists corners as [x, y], in shares of the frame's width and height.
type Polygon [][]float64

func (p Polygon) zone() (zone detect.Zone) {
	for _, corner := range p {
		zone = append(zone, codecs.Point{X: corner[0], Y: corner[1]})
	}
	return zone
}

// inFrame returns the zones as the detect stage takes them.
func (z Zones) inFrame() detect.Zones {
	zones := detect.Zones{Areas: map[string]detect.Zone{}}
	for _, polygon := range z.Watch {
		zones.Watch = append(zones.Watch, polygon.zone())
	}
	for _, polygon := range z.Ignore {
		zones.Ignore = append(zones.Ignore, polygon.zone())
	}
	for name, polygon := range z.Areas {
		zones.Areas[name] = polygon.zone()
	}
	return zones
}

// Filter returns what the detect stage needs to know of the source.
func (s Source) Filter() detect.Filter {
	filter := detect.Filter{MinFace: s.MinFace, Zones: s.Zones.inFrame(), Remember: s.Remember.Seconds()}
	if !s.Live() && s.Remember > 0 {
		filter.Remember = math.Inf(1)
	}
	return filter
}

func (r *reader) checkSources(sources []Source) {
	first := map[string]int{}
	for i := range sources {
		s := &sources[i]
		path := fmt.Sprintf("sources[%d]", i)
		r.checkZones(path+".zones", s.Zones)
		r.checkURL(s, path+".url")
		other, taken := first[s.Name]
		switch {
		case !taken || s.Name == "":
			first[s.Name] = i
		case s.Unnamed && sources[other].Unnamed:
			r.fail(path+".name", "is required, since without its secrets the URL is that of sources[%d]; name each", other)
		default:
			r.fail(path+".name", "is also the name of sources[%d]", other)
		}
	}
}

func (r *reader) checkURL(s *Source, path string) {
	if s.URL == "" {
		return // The reader has asked for it.
	}
	var filled []filling
	s.URL, filled = r.expand(s.URL, path)
	if s.URL == "" {
		r.fail(path, "is required")
		return
	}
	if err := s.settle(filled, r.path); err != nil {
		r.fail(path, "%v", err)
	}
	if s.Live() && s.FrameRate > 0 {
		r.fail(strings.TrimSuffix(path, "url")+"frame_rate", "%v", errCameraRate)
	}
	if info, err := os.Stat(s.URL); err == nil && info.IsDir() {
		r.fail(path, "is a folder; list its files, or give it to mien run itself")
	}
}

func (r *reader) checkZones(path string, zones Zones) {
	for i, polygon := range zones.Watch {
		r.checkPolygon(fmt.Sprintf("%s.watch[%d]", path, i), polygon)
	}
	for i, polygon := range zones.Ignore {
		r.checkPolygon(fmt.Sprintf("%s.ignore[%d]", path, i), polygon)
	}
	for _, name := range slices.Sorted(maps.Keys(zones.Areas)) {
		r.checkPolygon(path+".areas."+name, zones.Areas[name])
	}
}

func (r *reader) checkPolygon(path string, polygon Polygon) {
	const maxCorners = 256
	wrong := func(c []float64) bool { return len(c) != 2 || min(c[0], c[1]) < 0 || max(c[0], c[1]) > 1 }
	if len(polygon) < 3 || len(polygon) > maxCorners || slices.ContainsFunc(polygon, wrong) {
		r.fail(path, "must list 3 to %d corners as [x, y], each a share of the frame from 0 to 1", maxCorners)
	}
}
