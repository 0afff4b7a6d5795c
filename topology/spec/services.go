package spec

import (
	"cmp"
	"errors"
	"net"
	"os"
	"slices"
	"strconv"

	"mien/sinks/access"
	"mien/sinks/subject"
)

func (r *reader) checkServices(s *Spec) {
	var err error
	publishes := slices.ContainsFunc(s.Sinks, func(sink Sink) bool {
		_, ok := sink.Settings.(*subject.Settings)
		return ok
	})
	if s.NATS != "" {
		if s.NATS, err = brokers(s.NATS); err != nil {
			r.fail("nats", "%v", err)
		}
	} else if (s.NATSCredentials != "" || s.NATSTLS != TLS{}) && !publishes {
		r.fail("nats", "is required with nats_credentials or nats_tls")
	}
	for key, pair := range map[string]Certificate{"nats_tls": {s.NATSTLS.Cert, s.NATSTLS.Key}, "tls": s.TLS} {
		if (pair.Cert == "") != (pair.Key == "") {
			r.fail(key, "needs both cert and key, or neither")
		}
	}
	if err = s.SetHTTP(s.HTTP); err != nil {
		r.fail("http", "%v", err)
	}
}

// SetHTTP sets the address of the dashboard, or none.
func (s *Spec) SetHTTP(address string) (err error) {
	s.HTTP = address
	if address != "" {
		s.HTTP, err = s.Listening(address)
	}
	return err
}

// Access returns who may reach the topology's servers.
func (s *Spec) Access() access.Policy {
	host, _, _ := net.SplitHostPort(s.HTTP)
	return access.Policy{
		Token: cmp.Or(s.Token, os.Getenv("MIEN_TOKEN")),
		Cert:  string(s.TLS.Cert),
		Key:   string(s.TLS.Key),
		Hosts: append([]string{host}, s.Hosts...),
	}
}

// Listening checks an address to listen on, and returns it with loopback as its host unless it names one.
func (s *Spec) Listening(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return address, errors.New("must be HOST:PORT, such as 127.0.0.1:8420")
	}
	address = net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
	return address, s.Access().Check(address)
}
