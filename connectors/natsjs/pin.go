package natsjs

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tidemark/tidemark/connectors/internal/runner"
)

const (
	priorityGroup = "owner"
	pinHeader     = "Nats-Pin-Id"
)

// pin is the ownership of a partition. The server pins one client to the partition's consumer, for as long as that
// client keeps fetching from it.
//
// A server pins a client only when it delivers a message, so this consumer reads the heartbeats, which never stop.
// The events are read through another consumer, from the checkpoint's position, and acknowledgements play no part.
type pin struct {
	w        *worker
	name, id string
	consumer jetstream.Consumer
	lose     context.CancelFunc
}

func (w *worker) awaitPin(ctx context.Context, partition int) (*pin, error) {
	p := &pin{w: w, name: fmt.Sprintf("owner-%d", partition)}
	var err error
	p.consumer, err = w.js.CreateOrUpdateConsumer(ctx, w.cfg.workersStream(), jetstream.ConsumerConfig{
		Durable: p.name, AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true,
		PriorityPolicy: jetstream.PriorityPolicyPinned, PriorityGroups: []string{priorityGroup}, PinnedTTL: w.cfg.SessionTimeout,
	})
	for err == nil && p.id == "" {
		if err = ctx.Err(); err == nil {
			p.id, err = p.pull()
		}
	}
	return p, err
}

// pull asks for one heartbeat, and returns the pin that came with it, if any.
// It cannot be cancelled, since the server could pin an abandoned request.
func (p *pin) pull() (id string, err error) {
	batch, err := p.consumer.Fetch(1, jetstream.FetchPriorityGroup(priorityGroup), jetstream.FetchMaxWait(p.w.beat()))
	if err != nil {
		return "", err
	}
	for msg := range batch.Messages() {
		id = msg.Headers().Get(pinHeader)
	}
	return id, batch.Error()
}

// hold calls work, and ends work's context if the pin is lost. It keeps the pin
// until work has returned, and then releases it.
func (p *pin) hold(ctx context.Context, work func(context.Context) error) error {
	lasting := context.WithoutCancel(ctx)
	defer p.release(lasting)

	ctx, p.lose = context.WithCancel(ctx)
	working, finish := context.WithCancel(lasting)
	var renewal sync.WaitGroup
	defer renewal.Wait()
	defer finish()
	renewal.Go(func() {
		defer p.lose()
		for runner.Pause(working, p.w.beat()) {
			if _, err := p.pull(); errors.Is(err, jetstream.ErrPinIDMismatch) {
				return
			}
		}
	})
	return work(ctx)
}

// confirm returns nil if the server says that the pin is still this one.
func (p *pin) confirm(ctx context.Context) error {
	consumer, err := p.w.js.Consumer(ctx, p.w.cfg.workersStream(), p.name)
	if err == nil {
		if groups := consumer.CachedInfo().PriorityGroups; len(groups) > 0 && groups[0].PinnedClientID == p.id {
			return nil
		}
	} else if !errors.Is(err, jetstream.ErrConsumerNotFound) { // as after a restart
		return fmt.Errorf("asking who owns the partition: %w", err)
	}
	p.lose()
	return runner.ErrFenced
}

// release unpins the consumer, so that the next owner need not wait for the session timeout.
func (p *pin) release(ctx context.Context) {
	if p.confirm(ctx) != nil {
		return // the request would unpin whoever has it now
	}
	if err := p.w.workers.UnpinConsumer(ctx, p.name, priorityGroup); err != nil {
		p.w.log.Warn("could not release the partition, so another worker will take it over only after the session timeout", "consumer", p.name, "error", err)
	}
}
