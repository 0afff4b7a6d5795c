package delivery

import (
	"slices"

	"mien/codecs"
)

// unacked is a delivery that is not acknowledged yet.
type unacked struct {
	envelopes []codecs.Envelope
	ack       func()
}

// settled returns the acknowledgements of the deliveries that are wholly written or dropped, and forgets them.
func (c *Committer) settled() (acks []func()) {
	c.unacked = slices.DeleteFunc(c.unacked, func(u unacked) bool {
		if slices.ContainsFunc(u.envelopes, c.streams.awaits) {
			return false
		}
		acks = append(acks, u.ack)
		return true
	})
	return acks
}

func (c *Committer) syncAndAcknowledge(written <-chan []func()) error {
	for acks := range written {
		if err := c.commit(acks); err != nil {
			return err
		}
	}
	return nil
}

// commit is the one place where the sinks acknowledge: after a sync.
func (c *Committer) commit(acks []func()) error {
	if err := c.Ledger.Sync(); err != nil {
		return err
	}
	for _, ack := range acks {
		ack()
	}
	return nil
}
