package delivery

import (
	"context"
	"maps"
	"slices"

	"mien/codecs"
	"mien/topology/link"
)

// serve has loop answer a topic's requests.
func serve[Request, Answer any](
	ctx context.Context, bus link.Bus, topic link.Topic[Request], loop chan<- func() error,
	handle func(Request) (Answer, error),
) (stop func(), err error) {
	return topic.Subscribe(bus, func(request Request, reply func(any)) {
		work := func() error {
			answer, err := handle(request)
			if err == nil {
				reply(answer)
			}
			return err
		}
		select {
		case loop <- work:
		case <-ctx.Done():
		}
	})
}

func (c *Committer) lookUp(query Query) (Stored, error) { return c.streams.lookUp(query), nil }

// begin starts a stream's next epoch, which shuts out what is left of the earlier ones.
func (c *Committer) begin(request beginRequest) (beginAnswer, error) {
	token := codecs.TokenOf(request.Name)
	position, known := c.streams.positions[token]
	finished := position.End.Final() && !request.Start.Afresh
	if finished || position.Last.CompareEpoch(request.After) != 0 {
		return beginAnswer{}, nil
	}
	start := &codecs.Frame{Envelope: codecs.Envelope{Run: c.Run, Stream: token}, Name: request.Name, Start: &request.Start}
	if known {
		start.Epoch = position.Last.Epoch + 1
	}
	err := c.write(append(closing(position), start))
	return beginAnswer{Begun: true, Position: c.streams.positions[token]}, err
}

// closing returns the mark that ends a live epoch at its last stored frame, with the rows that were
// open then. It returns nothing if nothing was open.
func closing(position codecs.Position) []*codecs.Frame {
	if position.Unfinished == nil {
		return nil
	}
	end := &codecs.Frame{
		Envelope: position.Last,
		Name:     position.Name,
		PTS:      position.PTS,
		Time:     position.Time,
		End:      codecs.Stopped(context.Canceled),
	}
	end.Finish(position.Unfinished)
	end.Seq++
	return []*codecs.Frame{end}
}

// closeUnfinished ends every live epoch that has something open. A sender that still runs begins another.
func (c *Committer) closeUnfinished() error {
	var ends []*codecs.Frame
	for _, token := range slices.Sorted(maps.Keys(c.streams.positions)) {
		ends = append(ends, closing(c.streams.positions[token])...)
	}
	err := c.write(ends)
	if err == nil {
		c.sendReceipts(ends)
	}
	return err
}
