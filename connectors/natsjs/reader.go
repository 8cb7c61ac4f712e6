package natsjs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

// One fetch is all that a partition holds of its input.
const (
	fetchMessages = 4096
	fetchBytes    = 4 << 20
)

var errDeliveryLost = errors.New("messages were lost on the way, and will be read again")

// reader reads a partition in order through a consumer of its own, which it
// replaces after any doubt.
type reader struct {
	w         *worker
	partition int
	next      uint64 // in the stream

	consumer  jetstream.Consumer
	delivered uint64 // by this consumer
}

func (r *reader) Seek(ctx context.Context, position int64) error {
	r.next = uint64(position)
	if position == 0 {
		return nil
	}
	err := r.checkPosition(ctx)
	// A leader may be slower to store a message than the replica that delivered it.
	for tries := 0; errors.Is(err, runner.ErrInputRewound) && r.w.cfg.Replicas > 1 && tries < 30; tries++ {
		runner.Pause(ctx, time.Second)
		err = r.checkPosition(ctx)
	}
	return err
}

func (r *reader) checkPosition(ctx context.Context) error {
	stream, err := r.w.js.Stream(ctx, r.w.cfg.Stream)
	if err != nil {
		return fmt.Errorf("stream %s: %w", r.w.cfg.Stream, err)
	}
	switch info := stream.CachedInfo(); {
	case info.Cluster != nil && len(info.Cluster.Replicas) > 0 && info.Cluster.Leader == "":
		return fmt.Errorf("stream %s has no leader", r.w.cfg.Stream)
	case info.State.LastSeq+1 < r.next:
		return fmt.Errorf("%w: stream %s ends at sequence %d, and %d has been read", runner.ErrInputRewound, r.w.cfg.Stream, info.State.LastSeq, r.next-1)
	case info.State.FirstSeq > r.next:
		// The sequences between may all have been other partitions'.
		r.w.log.Warn("the stream has deleted messages after the checkpoint; any of this partition are lost",
			"partition", r.partition, "position", r.next, "oldest", info.State.FirstSeq)
	}
	return nil
}

func (r *reader) Poll(ctx context.Context, wait time.Duration) (batch runner.Batch, err error) {
	if r.consumer == nil {
		if err := r.subscribe(ctx); err != nil {
			return batch, err
		}
	}
	if batch, err = r.fetch(wait); err == nil && len(batch.Messages) == 0 {
		batch.Backlog, err = r.backlog(ctx)
	}
	if err != nil {
		r.Close()
	}
	if len(batch.Messages) > 0 {
		return batch, nil
	}
	return batch, err
}

func (r *reader) subscribe(ctx context.Context) error {
	consumer, err := r.w.js.CreateConsumer(ctx, r.w.cfg.Stream, jetstream.ConsumerConfig{
		Description:   fmt.Sprintf("tidemark group %s, partition %d", r.w.cfg.Group, r.partition),
		FilterSubject: r.w.cfg.inputSubject(r.partition),
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: max(r.next, 1),
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return fmt.Errorf("making a consumer of stream %s: %w", r.w.cfg.Stream, err)
	}
	r.consumer, r.delivered = consumer, 0
	return nil
}

// fetch returns the messages that came without a gap, even with an error.
func (r *reader) fetch(wait time.Duration) (batch runner.Batch, err error) {
	maxBytes := max(fetchBytes, 2*int(r.w.js.Conn().MaxPayload()))
	fetched, err := r.consumer.Fetch(fetchMessages, jetstream.FetchMaxBytes(maxBytes), jetstream.FetchMaxWait(wait))
	if err != nil {
		return batch, err
	}
	for msg := range fetched.Messages() {
		meta, err := msg.Metadata()
		if err != nil {
			return batch, err
		}
		if r.delivered++; meta.Sequence.Consumer != r.delivered || meta.Sequence.Stream < r.next {
			return batch, errDeliveryLost
		}
		r.next = meta.Sequence.Stream + 1
		batch.Messages = append(batch.Messages, partition.Message{Value: msg.Data(), Position: int64(meta.Sequence.Stream)})
		batch.Backlog = int64(meta.NumPending)
	}
	if err := fetched.Error(); !errors.Is(err, jetstream.ErrBatchCompleted) {
		return batch, err
	}
	return batch, nil
}

// backlog also notices the loss of the last messages, which leaves no gap.
func (r *reader) backlog(ctx context.Context) (int64, error) {
	info, err := r.consumer.Info(ctx)
	switch {
	case err != nil:
		return 0, err
	case info.Delivered.Consumer != r.delivered:
		return 0, errDeliveryLost
	}
	return int64(info.NumPending), nil
}

// Close drops the consumer. If the server does not hear of it, it expires.
func (r *reader) Close() {
	if r.consumer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.w.beat())
	defer cancel()
	_ = r.w.js.DeleteConsumer(ctx, r.w.cfg.Stream, r.consumer.CachedInfo().Name)
	r.consumer = nil
}
