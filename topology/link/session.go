package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mien/internal/retry"
)

const requestTimeout = 2 * time.Second

// brokerPauses are the pauses between tries of a call to the broker.
func brokerPauses() backoff.BackOff { return retry.Pauses(25*time.Millisecond, 400*time.Millisecond) }

func (config Config) options() []nats.Option {
	options := []nats.Option{
		nats.Name("mien " + config.Pipeline),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		// What was meant for the last server may be stale by the next, or too large for it.
		nats.ReconnectBufSize(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2 * time.Second),
		nats.NoCallbacksAfterClientClose(),
	}
	if config.Credentials != "" {
		options = append(options, nats.UserCredentials(config.Credentials))
	}
	if config.CA != "" {
		options = append(options, nats.RootCAs(config.CA))
	}
	if config.Cert != "" {
		options = append(options, nats.ClientCert(config.Cert, config.Key))
	}
	return options
}

// connect waits for a broker that is down, and fails if the broker turns this process away.
func connect(ctx context.Context, config Config, more ...nats.Option) (conn *nats.Conn, err error) {
	warned := false
	err = retry.Do(ctx, brokerPauses(), func() (err error) {
		conn, err = nats.Connect(config.URLs, append(config.options(), more...)...)
		switch {
		case err == nil:
		case !unreachable(err):
			return backoff.Permanent(turnedAway(err))
		case !warned:
			warned = true
			config.Log.Warn("waiting for the broker; check that it runs at the address in nats", "cause", err)
		}
		return err
	})
	return conn, err
}

// unreachable reports whether a connection failed because no broker is ready for it yet.
func unreachable(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "remote error" // That is a TLS alert.
	}
	hungUp := errors.Is(err, io.EOF) && !errors.Is(err, nats.ErrTLS) // as a proxy does for a broker that is down
	return hungUp || errors.Is(err, nats.ErrNoServers)
}

// session is a connection to JetStream, which knows faults that clear from those that do not.
type session struct {
	config Config
	conn   *nats.Conn
	js     jetstream.JetStream
	// sound ends with the first fault that will not clear, which is its cause.
	sound context.Context
	fail  context.CancelCauseFunc
}

func newSession(config Config) *session {
	s := &session{config: config}
	s.config.patience = cmp.Or(config.patience, usualPatience)
	s.sound, s.fail = context.WithCancelCause(context.Background())
	return s
}

// handlers returns the options by which the session hears of its connection. They call changed when
// the connection is lost, and when it is back.
func (s *session) handlers(changed func(connected bool)) []nats.Option {
	log := s.config.Log
	return []nats.Option{
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Warn("lost the broker; trying again until it is back", "cause", err)
			changed(false)
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			log.Info("the broker is back")
			changed(true)
			s.config.Reconnected()
		}),
		nats.ClosedHandler(func(conn *nats.Conn) {
			s.fail(fmt.Errorf("the broker closed the connection for good; if its limits have changed, "+
				"start this worker again: %w", cmp.Or(conn.LastError(), nats.ErrConnectionClosed)))
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.complaint(err) }),
	}
}

// complaint takes an error that the broker sends on its own. The call that caused it only times out.
func (s *session) complaint(err error) {
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		s.fail(fmt.Errorf("the broker's permissions stop this worker; let its user publish and subscribe to "+
			"mien.%s.> and _INBOX.>, and publish to $JS.> and $KV.>: %w", s.config.Pipeline, err))
	case errors.Is(err, nats.ErrMaxSubscriptionsExceeded):
		s.fail(fmt.Errorf("the broker allows too few subscriptions; raise its max_subscriptions: %w", err))
	default:
		s.config.Log.Warn("the broker complains", "cause", err)
	}
}

func (s *session) use(conn *nats.Conn) (err error) {
	s.conn = conn
	s.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	return err
}

// ready returns nil if the broker can be called, and otherwise why not.
func (s *session) ready() error {
	if s.conn.IsConnected() {
		return nil
	}
	last := s.conn.LastError()
	if last != nil && rejectsLogin(last) {
		return turnedAway(last)
	}
	return cmp.Or(last, nats.ErrNoServers)
}

// persist calls attempt until it succeeds or fails with a backoff.Permanent error, or ctx ends, or the
// session meets a fault that will not clear. purpose completes "cannot ..." in the log.
//
// attempt's context ends with ctx, but has no deadline, so each call to JetStream gets requestTimeout.
func (s *session) persist(ctx context.Context, purpose string, attempt func(context.Context) error) error {
	calls, cancel := context.WithCancel(s.sound)
	defer cancel()
	stop := context.AfterFunc(ctx, cancel)
	defer stop()

	failures := trouble{session: s, purpose: purpose}
	err := retry.Do(ctx, brokerPauses(), func() error {
		if fault := context.Cause(s.sound); fault != nil {
			return backoff.Permanent(fault)
		}
		err := cmp.Or(ctx.Err(), s.ready())
		if err == nil {
			err = attempt(calls)
		}
		if calls.Err() == nil {
			failures.note(err)
		}
		return err
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// streamName returns the name of one of the pipeline's streams, or of its bucket.
func (s *session) streamName(part string) string { return "mien_" + s.config.Pipeline + "_" + part }
