// Package mqtt is the sink that publishes rows, and the live state of each camera and zone, to an MQTT broker.
package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/autopaho"
	"github.com/eclipse/paho.golang/paho"

	"mien/codecs"
	"mien/internal/setting"
	"mien/sinks"
	"mien/sinks/outbox"
)

// Declaration declares the sink.
var Declaration = sinks.Declare(open, "mqtt").AtLeastOnce()

// Settings are the sink's keys.
type Settings struct {
	URL         string       `yaml:"url" required:"true" doc:"mqtt(s)://HOST:PORT of a broker that speaks MQTT 5. A user and password go in the URL."`
	Certificate setting.Path `yaml:"certificate" doc:"For mqtts: a PEM file with an authority that the system does not know."`
	Discovery   string       `yaml:"discovery" default:"homeassistant" pattern:"[A-Za-z0-9_-]{1,64}" doc:"The prefix of Home Assistant's discovery topics, or none."`
	outbox.Choice

	address *url.URL
}

// Settle implements sinks.Settler.
func (s *Settings) Settle(topology sinks.Topology) (_ sinks.Place, err error) {
	if s.address, err = topology.URL(s.URL, "mqtt", "mqtts"); err != nil {
		return sinks.Place{Key: "url"}, err
	}
	usualPort := map[string]string{"mqtt": "1883", "mqtts": "8883"}[s.address.Scheme]
	s.address.Host = net.JoinHostPort(s.address.Hostname(), cmp.Or(s.address.Port(), usualPort))
	return sinks.Place{Key: "url", Value: s.broker().String(), Shown: s.broker().String()}, s.Choice.Settle()
}

// broker is the address without the password.
func (s *Settings) broker() *url.URL { return &url.URL{Scheme: s.address.Scheme, Host: s.address.Host} }

func (s *Settings) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.Certificate == "" {
		return config, nil
	}
	text, err := os.ReadFile(string(s.Certificate))
	config.RootCAs = x509.NewCertPool()
	if err == nil && !config.RootCAs.AppendCertsFromPEM(text) {
		err = errors.New("its certificate is not a PEM file")
	}
	return config, err
}

type sink struct {
	*outbox.Box
	topics     topics
	connection *autopaho.ConnectionManager
	retained   *retained
	stop       context.CancelFunc
	publisher  sync.WaitGroup
}

func open(settings *Settings, env sinks.Env) (_ sinks.Sink, err error) {
	s := &sink{topics: topics{env.Pipeline, settings.Discovery, env.Run.Labels}, retained: newRetained()}
	s.retained.set(s.topics.status(), []byte(online))
	config, err := s.configure(settings, env)
	if err != nil {
		return nil, err
	}
	if s.connection, err = autopaho.NewConnection(context.Background(), config); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.publisher.Go(func() { s.retained.run(ctx, s.retain) })
	if s.Box, err = outbox.Open(env, settings.broker().String(), settings.Tables, s.send); err != nil {
		s.disconnect()
		return nil, err
	}
	return s, nil
}

func (s *sink) configure(settings *Settings, env sinks.Env) (config autopaho.ClientConfig, err error) {
	password, _ := settings.address.User.Password()
	warned := false // The callbacks take turns.
	config = autopaho.ClientConfig{
		ServerUrls:                    []*url.URL{settings.broker()},
		ConnectUsername:               settings.address.User.Username(),
		ConnectPassword:               []byte(password),
		KeepAlive:                     15,
		CleanStartOnInitialConnection: true,
		ReconnectBackoff:              autopaho.NewExponentialBackoff(100*time.Millisecond, 5*time.Second, time.Second, 2),
		WillMessage:                   &paho.WillMessage{Topic: s.topics.status(), Payload: []byte(offline), QoS: 1, Retain: true},
		ClientConfig:                  paho.ClientConfig{ClientID: "mien-" + rand.Text()[:16]},
		OnConnectionUp: func(*autopaho.ConnectionManager, *paho.Connack) {
			warned = false
			s.retained.again() // The broker may have lost what it retained.
		},
		OnConnectError: func(cause error) {
			if !warned {
				env.Log.Warn("cannot connect to the MQTT broker; trying on", "broker", settings.broker(), "cause", cause)
			}
			warned = true
		},
	}
	config.TlsCfg, err = settings.tls()
	return config, err
}

func (s *sink) send(ctx context.Context, m outbox.Message) error {
	return s.publish(ctx, &paho.Publish{Topic: s.topics.rows(m.Table), Payload: m.Body, QoS: 1})
}

func (s *sink) retain(ctx context.Context, topic string, payload []byte) error {
	return s.publish(ctx, &paho.Publish{Topic: topic, Payload: payload, QoS: 1, Retain: true})
}

func (s *sink) publish(ctx context.Context, message *paho.Publish) error {
	if err := s.connection.AwaitConnection(ctx); err != nil {
		return err
	}
	_, err := s.connection.Publish(ctx, message)
	return err
}

func (s *sink) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		for _, presence := range f.Presence {
			s.topics.describe(f, presence, s.retained)
		}
		if f.End != nil {
			s.retained.replace(s.topics.camera(f.Name)+"/", []byte(stopped))
		}
	}
	return s.Box.Write(frames)
}

func (s *sink) Close() error {
	defer s.disconnect()
	return s.Box.Close()
}

// disconnect says that the pipeline is offline, since a broker sends no last will for a client that says goodbye.
func (s *sink) disconnect() {
	s.stop()
	s.publisher.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// A broker that is out of reach sends the will.
	s.retained.set(s.topics.status(), []byte(offline))
	_ = s.retained.publish(ctx, s.retain)
	_ = s.connection.Disconnect(ctx)
}
