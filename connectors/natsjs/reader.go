package natsjs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
)

const (
	// A partition buffers only one fetch of its input.
	fetchMessages = 4096
	// fetchBytes is shared out among all partitions, since one worker may have them all.
	// By default a server drops a connection for which 64 MiB are waiting.
	fetchBytes = 16 << 20
)

var errDeliveryLost = errors.New("messages were lost between the server and the worker, and will be read again")

// reader reads a partition in order, through its own consumer. It replaces the consumer after any error.
type reader struct {
	w               *worker
	task            partition.Task
	stream, subject string
	at              partition.Bookmark
	end             int64 // of the stream, before the last fetch
	// starting says that a new group has yet to read. Retention may move the oldest message meanwhile, which is no loss.
	starting bool

	consumer  jetstream.Consumer
	delivered uint64 // by this consumer
}

func (w *worker) newReader(task partition.Task) *reader {
	r := &reader{w: w, task: task}
	r.stream, r.subject = w.source(task)
	return r
}

func (r *reader) Locate(ctx context.Context, t eventtime.Time) (int64, error) {
	sequence, err := r.w.sequenceAt(ctx, r.stream, t.Time())
	return int64(sequence), err
}

func (r *reader) Seek(ctx context.Context, at partition.Bookmark) (partition.Bookmark, error) {
	r.at = at
	err := r.recognise(ctx)
	return r.at, err
}

func (r *reader) Poll(ctx context.Context, wait time.Duration) (runner.Batch, error) {
	if r.consumer == nil {
		if err := r.subscribe(ctx); err != nil {
			return runner.Batch{}, err
		}
	}
	batch, err := r.read(ctx, wait)
	if err != nil {
		if r.Close(); len(batch.Messages) == 0 {
			return runner.Batch{}, err
		}
	}
	if err := r.audit(ctx, &batch); err != nil {
		r.Close()
		return runner.Batch{}, err
	}
	if n := len(batch.Messages); n > 0 {
		r.at.Next, r.at.Stamp = batch.Messages[n-1].Position+1, batch.Messages[n-1].Stamp
	}
	r.at.Settled = max(r.at.Settled, batch.Settled)
	return batch, nil
}

// read returns the messages that came without a gap, even with an error.
func (r *reader) read(ctx context.Context, wait time.Duration) (runner.Batch, error) {
	batch, err := r.fetch(fetchMessages, jetstream.FetchMaxBytes(max(fetchBytes/max(len(r.w.tasks), 4), 1)), jetstream.FetchMaxWait(wait))
	if err != nil || len(batch.Messages) > 0 {
		return batch, err
	}
	if batch, err = r.backlog(ctx); err != nil || batch.Backlog == 0 {
		return batch, err
	}
	r.w.largeFetch.Lock()
	defer r.w.largeFetch.Unlock()
	if large, err := r.fetch(1, jetstream.FetchMaxWait(wait)); err != nil || len(large.Messages) > 0 {
		return large, err
	}
	return batch, nil
}

func (r *reader) subscribe(ctx context.Context) error {
	if err := r.recognise(ctx); err != nil {
		return err
	}
	consumer, err := r.w.js.CreateConsumer(ctx, r.stream, jetstream.ConsumerConfig{
		Description:   fmt.Sprintf("tidemark group %s, partition %d", r.w.cfg.Group, r.task.Number),
		FilterSubject: r.subject,
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(max(r.at.Next, 1)),
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return fmt.Errorf("making a consumer of stream %s: %w", r.stream, err)
	}
	r.consumer, r.delivered = consumer, 0
	return nil
}

func (r *reader) fetch(most int, limits ...jetstream.FetchOpt) (batch runner.Batch, err error) {
	fetched, err := r.consumer.Fetch(most, limits...)
	if err != nil {
		return batch, err
	}
	next := r.at.Next
	for msg := range fetched.Messages() {
		meta, err := msg.Metadata()
		if err != nil {
			return batch, err
		}
		stored := eventtime.FromTime(meta.Timestamp)
		m := partition.Message{Value: msg.Data(), Position: int64(meta.Sequence.Stream), Time: stored, Stamp: int64(stored)}
		if r.delivered++; meta.Sequence.Consumer != r.delivered || m.Position < next {
			return batch, errDeliveryLost
		}
		for name, values := range msg.Headers() {
			for _, value := range values {
				m.Headers = append(m.Headers, partition.Header{Name: name, Value: value})
			}
		}
		next, batch.Messages, batch.Backlog = m.Position+1, append(batch.Messages, m), int64(meta.NumPending)
	}
	if err := fetched.Error(); !errors.Is(err, jetstream.ErrBatchCompleted) {
		return batch, err
	}
	return batch, nil
}

// backlog asks the server how many messages are waiting. It also detects that the last messages sent were lost in
// transit, which leaves no gap for fetch to see.
func (r *reader) backlog(ctx context.Context) (runner.Batch, error) {
	info, err := r.consumer.Info(ctx)
	switch {
	case err != nil:
		return runner.Batch{}, err
	case info.Delivered.Consumer != r.delivered:
		return runner.Batch{}, errDeliveryLost
	}
	return runner.Batch{Backlog: int64(info.NumPending)}, nil
}

// Close drops the consumer. If the server does not hear of it, it expires.
func (r *reader) Close() {
	if r.consumer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.w.beat())
	defer cancel()
	_ = r.w.js.DeleteConsumer(ctx, r.stream, r.consumer.CachedInfo().Name)
	r.consumer = nil
}
