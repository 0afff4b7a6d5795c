package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// leastBytes is the size of the smallest stream, which holds a message of codecs.MaxMessage.
	leastBytes = 1 << 20
	// mostReplicas outlive the loss of one server.
	mostReplicas = 3
	// shortOfServers is a key in the metadata of a stream that got fewer replicas than it should have.
	shortOfServers = "mien.short_of_servers"
	// reportTime is how long a cluster's servers may take to tell their leader how much room they have.
	// Until then the leader goes by the old figures, and would promise the same room twice.
	reportTime = 1250 * time.Millisecond
)

// layout is what a group of streams asks of the broker.
type layout struct {
	// bytes is the size of each stream.
	bytes    int64
	replicas int
	// cramped is set once the broker has refused a larger size, and short once it has lacked servers.
	cramped, short bool
}

// wanted is a stream to be made.
type wanted struct {
	name string
	// subject is one that the stream must take.
	subject string
	create  func(ctx context.Context, l layout) error
}

// declarer makes streams within the broker's limits. A client cannot read a server's limits or count
// its peers, so the declarer asks for the most, and then for less. Several processes may declare the
// same streams at once, but each declarer serves one goroutine at a time.
type declarer struct {
	*session
	fewServers streak
}

// declare makes those of the streams that are missing, of mostBytes each if they fit. Otherwise all
// of them shrink to half of what would fit, which leaves room for another pipeline.
func (d *declarer) declare(ctx context.Context, streams []wanted, mostBytes int64) error {
	l := layout{bytes: mostBytes, replicas: 1}
	if d.conn.ConnectedClusterName() != "" {
		l.replicas = mostReplicas
	}
	for {
		err := d.apply(ctx, streams, l)
		code := codeOf(err)
		switch {
		case err == nil && l.cramped:
			l.bytes = max(l.bytes/2, leastBytes)
			d.config.Log.Info("the broker has little room, so streams are smaller", "bytes", l.bytes)
			return d.apply(ctx, streams, l)
		case lacksRoom(err) && l.bytes > leastBytes:
			l.bytes /= 2
			l.cramped = true
		case lacksRoom(err), l.replicas == 1:
			return err
		case code == server.JSStreamReplicasNotSupportedErr, code == server.JSNoLimitsErr:
			// A leaf node has a cluster's name even when alone, and an account may allow only one replica.
			l = layout{bytes: mostBytes, replicas: 1}
		case code == server.JSClusterNoPeersErrF:
			if d.fewServers.extend(time.Now()) < d.config.patience {
				return fmt.Errorf("the cluster may still be forming: %s", err.Error()) // So this is no refusal.
			}
			l.replicas--
			l.short = true
		default:
			return err
		}
	}
}

// apply tries one layout.
func (d *declarer) apply(ctx context.Context, streams []wanted, l layout) error {
	for {
		missing, unreported, err := d.survey(ctx, streams, l)
		if err != nil || len(missing) == 0 {
			return err
		}
		if unreported > 0 {
			Sleep(ctx, unreported)
			continue
		}
		err = missing[0].create(ctx, l)
		switch {
		case errors.Is(err, jetstream.ErrStreamNameAlreadyInUse): // Another worker is making it.
			Sleep(ctx, 10*time.Millisecond)
		case err != nil:
			return err
		case l.short:
			d.config.Log.Warn("the cluster has too few servers for a stream to outlive one of them",
				"stream", missing[0].name, "replicas", l.replicas)
		}
	}
}

// survey adjusts the streams that exist, and returns the others. unreported is how long it may still be
// until a cluster's leader knows how much room is left.
func (d *declarer) survey(ctx context.Context, streams []wanted, l layout) (
	missing []wanted, unreported time.Duration, err error,
) {
	for _, want := range streams {
		stream, err := d.js.Stream(ctx, want.name)
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound):
			missing = append(missing, want)
			continue
		case errors.Is(err, nats.ErrNoResponders):
			return nil, 0, jetstream.ErrJetStreamNotEnabled
		case err != nil:
			return nil, 0, err
		}
		info := stream.CachedInfo()
		shrunk, err := d.adjust(ctx, want, info, l)
		if err != nil {
			return nil, 0, err
		}
		age := info.TimeStamp.Sub(info.Created)
		if shrunk {
			age = 0
		}
		if info.Config.Replicas > 1 && info.Config.MaxBytes > leastBytes && age >= 0 {
			unreported = max(unreported, reportTime-age)
		}
	}
	return missing, unreported, nil
}

// adjust fits a stream that exists to a layout. The stream keeps the limits that it has, which may be
// its operator's, unless the others need its room. It never loses a message that it is known to hold.
func (d *declarer) adjust(ctx context.Context, want wanted, info *jetstream.StreamInfo, l layout) (shrunk bool, err error) {
	config := info.Config
	takesSubject := func(subject string) bool { return server.SubjectsCollide(subject, want.subject) }
	if !slices.ContainsFunc(config.Subjects, takesSubject) {
		cause := fmt.Errorf("the stream %s does not take %s", want.name, want.subject)
		return false, refusal{"a stream's name is taken; delete that stream, or give the pipeline another name", cause}
	}
	if l.cramped && config.MaxBytes > l.bytes && int64(info.State.Bytes) <= l.bytes {
		config.MaxBytes = l.bytes
		_, err := d.js.UpdateStream(ctx, config)
		return true, err
	}
	if config.Metadata[shortOfServers] != "" && config.Replicas < l.replicas {
		config.Replicas = l.replicas
		if _, err := d.js.UpdateStream(ctx, config); err == nil { // Otherwise the servers are still too few.
			d.config.Log.Info("a stream has gained replicas", "stream", want.name, "replicas", l.replicas)
		}
	}
	return false, nil
}

func (l layout) metadata() map[string]string {
	if l.short {
		return map[string]string{shortOfServers: "true"}
	}
	return nil
}

// stream wants a stream with this configuration, but for its size and replicas.
func (d *declarer) stream(config jetstream.StreamConfig) wanted {
	create := func(ctx context.Context, l layout) error {
		config.MaxBytes = l.bytes
		config.Replicas = l.replicas
		config.Metadata = l.metadata()
		_, err := d.js.CreateStream(ctx, config)
		return err
	}
	return wanted{name: config.Name, subject: config.Subjects[0], create: create}
}

// bucket wants a key-value bucket of leastBytes with this configuration, but for its replicas.
func (d *declarer) bucket(config jetstream.KeyValueConfig) wanted {
	create := func(ctx context.Context, l layout) error {
		config.MaxBytes = leastBytes
		config.Replicas = l.replicas
		config.Metadata = l.metadata()
		_, err := d.js.CreateKeyValue(ctx, config)
		return err
	}
	return wanted{name: "KV_" + config.Bucket, subject: "$KV." + config.Bucket + ".>", create: create}
}
