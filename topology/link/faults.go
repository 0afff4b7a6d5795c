package link

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// usualPatience is how long the broker must keep up a refusal before it counts as lasting. A server
// that is starting or stopping refuses for a moment what it would otherwise allow.
const usualPatience = 10 * time.Second

// warnAfter is how long a call may keep failing before the log says so.
const warnAfter = 3 * time.Second

// refusal is a fault that only an operator can mend.
type refusal struct {
	// advice says what is wrong and what to do, and cause is in the broker's own words.
	advice string
	cause  error
}

func (r refusal) Error() string { return r.advice + ": " + r.cause.Error() }

func (r refusal) Unwrap() error { return r.cause }

func turnedAway(cause error) error {
	return refusal{"the broker does not accept this worker; check nats, nats_credentials and nats_tls", cause}
}

// rejectsLogin reports whether the broker answered a connection, and did not accept it.
func rejectsLogin(err error) bool {
	for _, cause := range []error{
		nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired,
		nats.ErrSecureConnWanted, nats.ErrTLS,
	} {
		if errors.Is(err, cause) {
			return !unreachable(err)
		}
	}
	return false
}

// codeOf returns JetStream's code for an error, or 0.
func codeOf(err error) server.ErrorIdentifier {
	if answer, ok := errors.AsType[*jetstream.APIError](err); ok {
		return server.ErrorIdentifier(answer.ErrorCode)
	}
	return 0
}

// lacksRoom reports whether a stream was refused for its size.
func lacksRoom(err error) bool {
	switch codeOf(err) {
	case server.JSMemoryResourcesExceededErr, server.JSStorageResourcesExceededErr, server.JSStreamMaxStreamBytesExceeded:
		return true
	case server.JSClusterNoPeersErrF:
		return strings.Contains(err.Error(), "insufficient storage")
	}
	return false
}

// asRefusal returns an error with its remedy, unless the error may clear by itself.
func asRefusal(err error) (r refusal, refused bool) {
	if r, ok := errors.AsType[refusal](err); ok {
		return r, true
	}
	switch codeOf(err) {
	case server.JSNotEnabledErr:
		return refusal{"the broker has no JetStream; start it with -js, or, if JetStream is in another domain " +
			"beyond a leaf node, give the address of a server in that domain", err}, true
	case server.JSNotEnabledForAccountErr, server.JSNoLimitsErr:
		return refusal{"the broker has no JetStream for this account; enable it there", err}, true
	case server.JSMaximumStreamsLimitErr:
		return refusal{"the broker allows too few streams; raise the account's max_streams, by 6 for a " +
			"pipeline and by 1 for a nats sink", err}, true
	case server.JSMaximumConsumersLimitErr:
		advice := fmt.Sprintf("the broker allows too few consumers; raise max_consumers to %d a stream", Partitions)
		return refusal{advice, err}, true
	case server.JSStreamSubjectOverlapErr:
		return refusal{"another stream has this pipeline's subjects; narrow that stream, or give the pipeline " +
			"another name", err}, true
	case server.JSAccountResourcesExceededErr, server.JSClusterNotLeaderErr, server.JSStreamOfflineErr,
		server.JSConsumerOfflineErr, server.JSStreamWrongLastSequenceErrF, server.JSStreamWrongLastSequenceConstantErr:
		return refusal{}, false
	}
	answer, ok := errors.AsType[*jetstream.APIError](err)
	if !ok || answer.Code == http.StatusNotFound || answer.Code == http.StatusServiceUnavailable {
		return refusal{}, false
	}
	if strings.Contains(answer.Description, "peer offline") {
		return refusal{}, false
	}
	return refusal{"the broker refuses what Mien needs; change the limit or the stream that it names", err}, true
}

// streak times something that keeps happening. Its zero value is ready.
type streak struct{ first, last time.Time }

// extend notes that it happened again, and returns for how long it has gone on. A gap as long as
// usualPatience starts a new streak.
func (s *streak) extend(now time.Time) time.Duration {
	if now.Sub(s.last) >= usualPatience {
		s.first = now
	}
	s.last = now
	return now.Sub(s.first)
}

// trouble follows the outcomes of a call that is made again and again. It is safe for concurrent use.
type trouble struct {
	session *session
	// purpose completes "cannot ...".
	purpose string

	mutex            sync.Mutex
	failing, refused streak
	warned           bool
}

// note takes a call's outcome. It warns once of failures that go on, and fails the session if a
// refusal has lasted.
func (t *trouble) note(err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err == nil {
		t.failing = streak{}
		t.refused = streak{}
		t.warned = false
		return
	}
	config := t.session.config
	now := time.Now()
	r, refused := asRefusal(err)
	if refused && t.refused.extend(now) >= config.patience {
		t.session.fail(fmt.Errorf("cannot %s: %w", t.purpose, r))
		return
	}
	if t.failing.extend(now) < warnAfter || t.warned {
		return
	}
	t.warned = true
	if refused {
		config.Log.Warn("cannot "+t.purpose+", and stops if that lasts; "+r.advice, "cause", r.cause)
	} else {
		config.Log.Warn("cannot "+t.purpose+", and keeps trying; "+t.hint(err), "cause", err)
	}
}

// hint says where to look for the cause of a failure that may clear.
func (t *trouble) hint(err error) string {
	code := codeOf(err)
	switch {
	case !t.session.conn.IsConnected():
		return "check that the broker runs"
	case code == server.JSStreamStoreFailedF:
		return "the stream is full, so check that its readers run"
	case code == server.JSAccountResourcesExceededErr, code == server.JSInsufficientResourcesErr:
		return "check whether other streams fill the broker's store"
	}
	return "check that most of the broker's servers run, and have elected a leader"
}
