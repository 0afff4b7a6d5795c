// Package spec describes a pipeline: its sources, stages and sinks. Each key is declared once, in the
// tags below, which drive parsing, checking and the reference page.
package spec

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"mien/models/descriptor"
	"mien/models/inference"
)

// Spec is a topology.
type Spec struct {
	Name            string      `yaml:"name" default:"default" pattern:"[A-Za-z0-9_-]{1,32}" doc:"Keeps pipelines apart on one broker."`
	NATS            string      `yaml:"nats" doc:"The broker's URLs, with commas between. Leave out for the embedded server."`
	NATSCredentials Path        `yaml:"nats_credentials" doc:"A NATS .creds file. A user and password, or a token, go in the URL."`
	NATSTLS         TLS         `yaml:"nats_tls"`
	HTTP            string      `yaml:"http" doc:"HOST:PORT for the dashboard, /metrics and /healthz. With no host, 127.0.0.1."`
	Token           string      `yaml:"token" doc:"Asked of every client of http and of Flight, and needed off loopback. By default MIEN_TOKEN."`
	TLS             Certificate `yaml:"tls"`
	Hosts           []string    `yaml:"hosts" max:"64" doc:"The names by which http is reached, besides the host's own."`
	Sources         []Source    `yaml:"sources" required:"true" max:"4096"`
	Stages          Stages      `yaml:"stages"`
	Sinks           []Sink      `yaml:"sinks" required:"true" max:"16"`
}

// Path is a file's. In a topology file, a relative one starts at that file's folder.
type Path string

// Size is in bytes.
type Size int64

// TLS is for the connection to the broker.
type TLS struct {
	CA   Path `yaml:"ca" doc:"The authority that signed the broker's certificate, if the system does not know it."`
	Cert Path `yaml:"cert" doc:"The worker's certificate."`
	Key  Path `yaml:"key" doc:"Its key."`
}

// Certificate is for serving TLS.
type Certificate struct {
	Cert Path `yaml:"cert" doc:"The certificate that http and Flight serve TLS with."`
	Key  Path `yaml:"key" doc:"Its key."`
}

// Stages holds the settings of those stages that have any.
type Stages struct {
	Detect    Detect    `yaml:"detect"`
	Landmarks Landmarks `yaml:"landmarks"`
	Describe  Describe  `yaml:"describe"`
	Infer     Infer     `yaml:"infer"`
	Temporal  Temporal  `yaml:"temporal"`
}

// Pool is a stage that works on several batches at once.
type Pool struct {
	Workers int `yaml:"workers" min:"1" max:"256" doc:"Batches in work at once in each process. By default one for each core."`
}

// Count returns how many workers there are.
func (p Pool) Count() int { return cmp.Or(p.Workers, runtime.GOMAXPROCS(0)) }

// Detect is the stage that finds and follows faces.
type Detect struct {
	Workers int    `yaml:"workers" min:"1" max:"256" doc:"Runs of its networks at once in each process. By default one for each core, and on a GPU 64."`
	Device  string `yaml:"device" default:"cpu" oneof:"cpu cuda webgpu" doc:"Where the detector and the mesh run."`
}

// Count returns how many workers there are. On a GPU they mostly wait, and so make up its batches.
func (d Detect) Count() int {
	return cmp.Or(d.Workers, byDevice(d.Device, runtime.GOMAXPROCS(0), 64))
}

func byDevice[T any](device string, cpu, gpu T) T {
	if inference.Device(device) == inference.CPU {
		return cpu
	}
	return gpu
}

// SetDevice moves all the networks that can run on a GPU.
func (s *Stages) SetDevice(device string) error {
	return cmp.Or(Set(&s.Detect, "device", device), Set(&s.Infer, "device", device))
}

// Landmarks is the stage that reads the mesh.
type Landmarks struct {
	Pool
	Gaze bool `yaml:"gaze" default:"false" doc:"Also runs the iris model, for gaze_yaw and gaze_pitch."`
}

// Temporal is the stage that reads tracks over time.
type Temporal struct {
	Calibrate      bool          `yaml:"calibrate" default:"true" doc:"Measures action units from each track's resting face, and not from a mean face."`
	Window         time.Duration `yaml:"window" default:"10s" min:"100ms" max:"1h" doc:"The length of a row in the windows table."`
	AggregatesOnly int           `yaml:"aggregates_only" min:"2" max:"256" doc:"Lets out no row about one person, and only windows of at least this many people."`
}

// Check refuses settings that contradict each other.
func (s Stages) Check() error {
	return rule(s.Temporal.AggregatesOnly == 0 || len(s.Describe.Descriptors) == 0, "descriptors are rows about one person, which aggregates_only keeps in")
}

// Describe is the stage that computes descriptors.
type Describe struct {
	Pool
	Descriptors []string `yaml:"descriptors" doc:"Those to write to the descriptors table, as in [lbp, hog]."`
}

// Kept returns the descriptors to write, for faces of size×size pixels.
func (d Describe) Kept(size int) (kept []descriptor.Descriptor, err error) {
	for _, name := range d.Descriptors {
		next, err := descriptor.New(name, size)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(kept, func(k descriptor.Descriptor) bool { return descriptor.Kind(k.Name) == descriptor.Kind(name) }) {
			return nil, fmt.Errorf("%s has one column, and is named twice", descriptor.Kind(name))
		}
		kept = append(kept, next)
	}
	return kept, nil
}

// Infer is the stage that runs the expression model.
type Infer struct {
	Pool
	Model   string        `yaml:"model" default:"dual-channel" doc:"A built-in model's name, or a file from mien train."`
	Device  string        `yaml:"device" default:"cpu" oneof:"cpu cuda webgpu" doc:"Where the expression model runs."`
	Batch   int           `yaml:"batch" min:"1" max:"1024" doc:"The most faces that a worker takes at once. By default 8, and on a GPU 64."`
	MaxWait time.Duration `yaml:"max_wait" min:"0s" max:"1s" doc:"How long to wait for a batch to fill. A CPU gains nothing by waiting."`
}

// Faces returns the size of a full batch.
func (i Infer) Faces() int { return cmp.Or(i.Batch, byDevice(i.Device, 8, 64)) }
