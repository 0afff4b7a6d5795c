package link

import (
	"context"
	"errors"
)

// memorySubscription is a subscription on a Memory broker.
type memorySubscription struct {
	subject  string
	messages chan busMessage
}

type busMessage struct {
	data    []byte
	respond func([]byte)
}

// Bus implements Fabric.
func (p *Peer) Bus() Bus { return Bus{p, "memory"} }

func (p *Peer) connected() bool { return true }

func (p *Peer) publish(subject string, data []byte) {
	p.broadcast(subject, busMessage{data, func([]byte) {}})
}

// broadcast sends a message to a subject's subscribers, and reports whether there are any.
func (p *Peer) broadcast(subject string, message busMessage) (heard bool) {
	if !p.alive() {
		return false
	}
	var subscribers []*memorySubscription
	p.broker.mutex.Lock()
	for subscription := range p.broker.subscriptions {
		if subscription.subject == subject {
			subscribers = append(subscribers, subscription)
		}
	}
	p.broker.mutex.Unlock()
	for _, subscription := range subscribers {
		p.broker.transmit(p.broker.faults.Lose, func() { offer(subscription.messages, message) })
	}
	return len(subscribers) > 0
}

// offer drops a message that finds no room, as NATS does for a slow subscriber.
func offer[T any](to chan<- T, message T) {
	select {
	case to <- message:
	default:
	}
}

func (p *Peer) subscribe(subject string, handle func([]byte, func([]byte))) (func(), error) {
	subscription := &memorySubscription{subject, make(chan busMessage, 64)}
	p.broker.mutex.Lock()
	defer p.broker.mutex.Unlock()
	p.broker.subscriptions[subscription] = true
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case message := <-subscription.messages:
				p.hear(message, handle)
			}
		}
	}()
	return func() {
		p.broker.mutex.Lock()
		defer p.broker.mutex.Unlock()
		delete(p.broker.subscriptions, subscription)
		close(stopped)
	}, nil
}

func (p *Peer) hear(message busMessage, handle func([]byte, func([]byte))) {
	if !p.alive() {
		return
	}
	handle(message.data, func(answer []byte) {
		if p.alive() {
			p.broker.transmit(p.broker.faults.Lose, func() { message.respond(answer) })
		}
	})
}

func (p *Peer) request(ctx context.Context, subject string, data []byte) ([]byte, error) {
	answers := make(chan []byte, 1)
	if !p.broadcast(subject, busMessage{data, func(answer []byte) { offer(answers, answer) }}) {
		return nil, errors.New("no responders")
	}
	select {
	case answer := <-answers:
		p.alive()
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
