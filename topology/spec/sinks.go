package spec

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"mien/sinks/access"
	"mien/sinks/format"
)

// The types of sink that are not formats.
const (
	NATS   = "nats"
	Flight = "flight"
)

// Stdout is the dir that stands for standard output.
const Stdout Path = "-"

// Sink is where the tables go.
type Sink struct {
	Type      string        `yaml:"type" default:"arrow" oneof:"arrow parquet csv jsonl nats flight" doc:"A format for files, or a way to serve the rows."`
	Dir       Path          `yaml:"dir" doc:"For a format: a folder of its own, or - for standard output."`
	Table     string        `yaml:"table" default:"faces" oneof:"frames faces episodes windows descriptors" doc:"For standard output: the one table that it gets."`
	RollEvery time.Duration `yaml:"roll_every" default:"5m" min:"1s" max:"1d" doc:"Rows appear in new part files this often. All folders roll together, at the soonest."`
	RollSize  Size          `yaml:"roll_size" default:"128MB" min:"10kB" max:"16GB" doc:"Or sooner, when they take about this much."`
	Retain    time.Duration `yaml:"retain" min:"1s" doc:"Deletes the parts of cameras this long after they were written, as in 30d. By default never, and for nats after 1d."`
	URL       string        `yaml:"url" doc:"For nats: the broker, if it is not the pipeline's."`
	Address   string        `yaml:"address" default:"127.0.0.1:8815" doc:"For flight: HOST:PORT."`
}

// Stores reports whether the sink is a folder.
func (s Sink) Stores() bool { return format.Format(s.Type).Known() && s.Dir != Stdout }

// keys lists those that count for this kind of sink.
func (s Sink) keys() []string {
	switch {
	case s.Type == NATS:
		return []string{"url", "retain"}
	case s.Type == Flight:
		return []string{"address"}
	case s.Dir == Stdout:
		return []string{"dir", "table"}
	}
	return []string{"dir", "roll_every", "roll_size", "retain"}
}

func (r *reader) checkSinks(s *Spec) {
	taken := map[string]int{}
	for i := range s.Sinks {
		sink, path := &s.Sinks[i], fmt.Sprintf("sinks[%d]", i)
		if slices.ContainsFunc(r.mistakes, func(m Mistake) bool { return m.Key == path || m.Key == path+".type" }) {
			continue
		}
		for _, name := range []string{"dir", "table", "roll_every", "roll_size", "retain", "url", "address"} {
			if r.lines[path+"."+name] > 0 && !slices.Contains(sink.keys(), name) {
				r.fail(path+"."+name, "does not count for this sink, which takes %v", sink.keys())
			}
		}
		key, place, err := s.settleSink(sink)
		if other, twice := taken[place]; err == nil && twice {
			err = fmt.Errorf("is also that of sinks[%d]", other)
		}
		if taken[place] = i; err != nil {
			r.fail(path+"."+key, "%v", err)
		}
	}
}

// settleSink checks a sink. It returns the key that says where its rows go, and that place.
func (s *Spec) settleSink(sink *Sink) (key, place string, err error) {
	switch sink.Type {
	case NATS:
		if sink.URL = cmp.Or(sink.URL, s.NATS); sink.URL == "" {
			return "url", "", rule(false, "is required, since the pipeline has no nats")
		}
		sink.URL, err = brokers(sink.URL)
		return "url", sink.URL, err
	case Flight:
		sink.Address, err = s.Listening(sink.Address)
		return "address", sink.Address, err
	}
	if sink.Dir == Stdout && sink.Table == "descriptors" && len(s.Stages.Describe.Descriptors) == 0 {
		return "table", "", rule(false, "is empty, since no descriptors are asked for")
	}
	return "dir", filepath.Clean(string(sink.Dir)), rule(sink.Dir != "", "is required")
}

// Access returns who may reach the topology's servers.
func (s *Spec) Access() access.Policy {
	host, _, _ := net.SplitHostPort(s.HTTP)
	return access.Policy{Token: cmp.Or(s.Token, os.Getenv("MIEN_TOKEN")), Cert: string(s.TLS.Cert), Key: string(s.TLS.Key), Hosts: append([]string{host}, s.Hosts...)}
}

// Listening checks an address to listen on, and returns it with loopback as its host unless it names one.
func (s *Spec) Listening(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	address = net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
	return address, cmp.Or(rule(err == nil && portErr == nil, "must be HOST:PORT, such as 127.0.0.1:8420"), s.Access().Check(address))
}
