package natsjs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
)

// maxAgeKey is the metadata key under which the output stream records a max_age that the workers have removed from
// it.
const maxAgeKey = "tidemark.max_age"

// keepUp checks the streams periodically until ctx ends, since their settings may change while the worker runs.
func (w *worker) keepUp(ctx context.Context) error {
	for doubted := false; runner.Pause(ctx, w.cfg.SessionTimeout/2); {
		err := w.inspect(ctx)
		// A server that is starting may report an existing stream as missing, so a fatal error must occur twice in
		// a row.
		if runner.Fatal(err) && doubted {
			return err
		}
		if doubted = runner.Fatal(err); err != nil && ctx.Err() == nil {
			w.log.Warn("the periodic check of the streams failed; trying again", "error", err)
		}
	}
	return nil
}

func (w *worker) inspect(ctx context.Context) error {
	output, err := w.lookUp(ctx, w.cfg.outputStream())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return runner.StateLost("stream %s has been deleted", w.cfg.outputStream())
	} else if err != nil {
		return err
	}
	if err := errors.Join(w.secureOutput(ctx, output), w.trim(ctx, output)); err != nil {
		return err
	}
	input, err := w.lookUp(ctx, w.cfg.Stream)
	if err != nil {
		return err
	}
	return errors.Join(w.checkThinning(input.CachedInfo().Config), w.checkPartitions(ctx, input))
}

// secureOutput checks that no limit of the output stream can delete a checkpoint. It removes a max_age, which trim
// then applies instead, because a server that starts deletes every message older than that, even one that is
// marked never to expire.
func (w *worker) secureOutput(ctx context.Context, output jetstream.Stream) error {
	found := output.CachedInfo().Config
	if fault := w.outputFault(found); fault != "" {
		return badConfig("stream %s %s", found.Name, fault)
	}
	if found.MaxAge == 0 {
		return nil
	}
	age, metadata := eventtime.FormatDuration(found.MaxAge), map[string]string{}
	maps.Copy(metadata, found.Metadata)
	metadata[maxAgeKey] = age
	found.MaxAge, found.Metadata = 0, metadata
	if _, err := w.js.UpdateStream(ctx, found); err != nil {
		return fmt.Errorf("removing the max_age of stream %s, which could delete checkpoints: %w", found.Name, err)
	}
	w.log.Warn("the stream's max_age could delete checkpoints, so it is removed, and the workers now delete the old results", "stream", found.Name, maxAgeKey, age)
	return nil
}

// trim deletes the results and dead letters that are too old by the server's clock.
func (w *worker) trim(ctx context.Context, output jetstream.Stream) error {
	info, age := output.CachedInfo(), w.cfg.MaxAge
	if text, ok := info.Config.Metadata[maxAgeKey]; ok && age == 0 {
		var err error
		if age, err = eventtime.ParseDuration(text); err != nil {
			return fmt.Errorf("%s of stream %s: %w", maxAgeKey, info.Config.Name, err)
		}
	}
	oldest := info.TimeStamp.Add(-age)
	if age <= 0 || !info.State.FirstTime.Before(oldest) {
		return nil
	}
	first, err := w.sequenceAt(ctx, info.Config.Name, oldest)
	for _, subjects := range []string{w.cfg.Prefix + ".results.*", w.cfg.Prefix + ".dead.*"} {
		if err == nil && first > 1 {
			err = output.Purge(ctx, jetstream.WithPurgeSubject(subjects), jetstream.WithPurgeSequence(first))
		}
	}
	if err != nil {
		return fmt.Errorf("deleting old results: %w", err)
	}
	return nil
}

// sequenceAt returns the sequence number of the first message stored at t or later, or the next sequence number if
// there is none. It creates a consumer at t, which is the only way to ask that works for every stream.
func (w *worker) sequenceAt(ctx context.Context, stream string, t time.Time) (uint64, error) {
	consumer, err := w.js.CreateConsumer(ctx, stream, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &t,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return 0, fmt.Errorf("making a consumer of stream %s: %w", stream, err)
	}
	info := consumer.CachedInfo()
	_ = w.js.DeleteConsumer(ctx, stream, info.Name) // or else it expires
	return info.Delivered.Stream + 1, nil
}
