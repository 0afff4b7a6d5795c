// Package spec reads a topology: its sources, stages and sinks. Each stage and sink brings its own keys,
// declared with the tags of package setting.
package spec

import (
	"mien/internal/setting"
	"mien/stages/rules"
)

// Spec is a topology.
type Spec struct {
	Name            string       `yaml:"name" default:"default" pattern:"[A-Za-z0-9_-]{1,32}" doc:"Keeps pipelines apart on one broker."`
	Timezone        string       `yaml:"timezone" doc:"The site's, such as Europe/Berlin, for the days and hours of summarize and report. By default that of the machine that they run on."`
	NATS            string       `yaml:"nats" doc:"The broker's URLs, with commas between. Leave out for the embedded server."`
	NATSCredentials setting.Path `yaml:"nats_credentials" doc:"A NATS .creds file. A user and password, or a token, go in the URL."`
	NATSTLS         TLS          `yaml:"nats_tls"`
	HTTP            string       `yaml:"http" doc:"HOST:PORT for the dashboard, /metrics and /healthz. With no host, 127.0.0.1."`
	Token           string       `yaml:"token" doc:"Asked of every client of http and of Flight, and needed off loopback. By default MIEN_TOKEN."`
	TLS             Certificate  `yaml:"tls"`
	Hosts           []string     `yaml:"hosts" max:"64" doc:"The names by which http is reached, besides the host's own."`
	Pictures        bool         `yaml:"pictures" default:"false" doc:"Lets the dashboard show a camera's picture, unless aggregates_only is set. None is stored."`
	Sources         []Source     `yaml:"sources" required:"true" max:"4096"`
	Rules           []rules.Rule `yaml:"rules" max:"1024"`
	Stages          Stages       `yaml:"stages"`
	Sinks           []Sink       `yaml:"sinks" required:"true" max:"16"`
}

// TLS is for the connection to the broker.
type TLS struct {
	CA   setting.Path `yaml:"ca" doc:"The authority that signed the broker's certificate, if the system does not know it."`
	Cert setting.Path `yaml:"cert" doc:"The worker's certificate."`
	Key  setting.Path `yaml:"key" doc:"Its key."`
}

// Certificate is for serving TLS.
type Certificate struct {
	Cert setting.Path `yaml:"cert" doc:"The certificate that http and Flight serve TLS with."`
	Key  setting.Path `yaml:"key" doc:"Its key."`
}

// RowValues returns the values that change rows, besides those of each source.
func (s *Spec) RowValues() []setting.RowValue {
	return append(setting.RowValues(&s.Stages), setting.RowValues(&struct {
		Rules []rules.Rule `yaml:"rules" rows:"true"`
	}{s.Rules})...)
}

// Split returns the sources that are cameras, and the others.
func (s *Spec) Split() (cameras, files []Source) {
	for _, source := range s.Sources {
		if source.Live() {
			cameras = append(cameras, source)
		} else {
			files = append(files, source)
		}
	}
	return cameras, files
}
