package link

import (
	"context"
)

// Watch blocks until the cluster meets a fault that will not clear, and returns that fault, with its
// remedy. It returns nil when ctx ends first.
func (c *Cluster) Watch(ctx context.Context) error {
	select {
	case <-c.sound.Done():
		return context.Cause(c.sound)
	case <-ctx.Done():
		return nil
	}
}
