package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

const (
	// handOverTime is how long the last commit may take.
	handOverTime = 20 * time.Second
	// outboxBytes of outputs bring a commit forward. No input is read during a
	// commit, so a slow broker slows the reading and does not fill the memory.
	outboxBytes = 4 << 20
)

// Run works on a partition until ctx ends, and then commits. After a failure it
// forgets what was not committed, and starts again from the broker's checkpoint.
// It returns only [Fatal] errors.
func (j *Job) Run(ctx context.Context, p Partition) error {
	log := j.log.With("partition", p.Number)
	for backoff := new(Backoff); ctx.Err() == nil; backoff.Wait(ctx) {
		t := tenure{Job: j, partition: p, log: log}
		err := t.run(ctx)
		if t.committed {
			*backoff = Backoff{}
		}
		switch {
		case err == nil:
		case Fatal(err):
			return fmt.Errorf("partition %d: %w", p.Number, err)
		case errors.Is(err, ErrFenced):
			j.meters.failures.WithLabelValues("fenced").Inc()
			log.Warn("partition lost", "error", err)
		default:
			j.meters.failures.WithLabelValues("broker").Inc()
			log.Warn("going back to the last checkpoint", "error", err)
		}
	}
	return nil
}

// tenure is the work of one session.
type tenure struct {
	*Job
	processor
	partition Partition
	log       *slog.Logger
	session   Session
	gauges    *gauges

	committed, warned bool
	lastCommit        time.Time
	savedPosition     int64
	checkpointSize    int
	caughtUp          time.Time // when the broker last said that nothing was waiting
}

func (t *tenure) run(ctx context.Context) error {
	began := t.clock.Now()
	session, checkpoint, err := t.partition.Open(ctx)
	if err == nil {
		defer session.Close()
		t.session = session
		err = t.resume(ctx, checkpoint)
	}
	if err != nil {
		if ctx.Err() != nil && !Fatal(err) {
			return nil
		}
		return err
	}
	took := t.clock.Now().Sub(began)
	t.meters.restoreSeconds.Observe(took.Seconds())
	t.gauges = t.meters.watch(t.partition.Number, t.stats(), len(checkpoint))
	defer t.meters.forget(t.partition.Number, t.gauges)
	t.log.Info("partition taken", "position", t.position(), "checkpoint_bytes", len(checkpoint), "took", took)

	if err := t.work(ctx); err != nil {
		return err
	}
	t.log.Info("partition handed over", "position", t.position())
	return nil
}

func (t *tenure) resume(ctx context.Context, checkpoint []byte) (err error) {
	if t.processor, err = t.newProcessor(t.partition.Source); err != nil {
		return err
	}
	if checkpoint != nil {
		if err := t.restore(checkpoint); err != nil {
			return fmt.Errorf("restoring the checkpoint: %w", err)
		}
	}
	*t.outbox() = outbox{partition: t.partition.Number, limit: t.session.MaxOutput()}
	t.lastCommit, t.savedPosition, t.checkpointSize = t.clock.Now(), t.position(), len(checkpoint)
	return t.session.Seek(ctx, t.position())
}

func (t *tenure) work(ctx context.Context) error {
	committing, cancel := outlive(ctx, handOverTime)
	defer cancel()
	for backoff := new(Backoff); ctx.Err() == nil; {
		if err := t.poll(ctx); err == nil {
			*backoff = Backoff{}
		} else if backoff.Wait(ctx) {
			t.log.Warn("could not read the input", "error", err)
		}
		// Saving a large state for every few outputs would be all the work done.
		full := t.outbox().bytes >= max(outboxBytes, t.checkpointSize)
		if full || t.clock.Now().Sub(t.lastCommit) >= t.commitEvery {
			if err := t.commit(committing); err != nil {
				return err
			}
		}
	}
	return t.commit(committing)
}

// outlive returns a context that ends some time after ctx.
func outlive(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Pause(longer, by)
		cancel()
	})
	return longer, func() { stop(); cancel() }
}

func (t *tenure) poll(ctx context.Context) error {
	batch, err := t.session.Poll(ctx, min(max(t.commitEvery/2, 10*time.Millisecond), 500*time.Millisecond))
	since := t.caughtUp
	t.caughtUp = time.Time{}
	if err != nil {
		return err
	}
	now, quiet := t.clock.Now(), time.Duration(0)
	if batch.Backlog == 0 {
		if t.caughtUp = now; len(batch.Messages) == 0 && !since.IsZero() {
			quiet = now.Sub(since)
		}
	}
	t.gauges.backlog.Store(batch.Backlog)
	t.process(batch.Messages, now, quiet)
	return nil
}

// commit does nothing if there is no news. A watermark that only the clock has
// moved is none until it closes a window.
func (t *tenure) commit(ctx context.Context) error {
	out := t.outbox()
	if len(out.outputs) == 0 && t.position() == t.savedPosition {
		t.gauges.show(t.stats(), t.checkpointSize)
		return nil
	}
	began := t.clock.Now()
	checkpoint, err := t.checkpoint()
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsaved, err)
	}
	if err := t.session.Commit(ctx, out.outputs, checkpoint); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	t.committed, t.lastCommit, t.savedPosition, t.checkpointSize = true, t.clock.Now(), t.position(), len(checkpoint)
	took := t.lastCommit.Sub(began)
	t.meters.countCommit(out, took)
	t.gauges.show(t.stats(), len(checkpoint))
	t.log.Debug("committed", "position", t.position(), "outputs", len(out.outputs), "checkpoint_bytes", len(checkpoint), "took", took)
	t.noteDeadLetters(out)
	out.clear()
	return nil
}

// noteDeadLetters speaks once a session, since a flood of them must not become one of logs.
func (t *tenure) noteDeadLetters(out *outbox) {
	if t.warned || len(out.dead) == 0 {
		return
	}
	t.warned = true
	first := out.outputs[slices.IndexFunc(out.outputs, Output.Dead)]
	t.log.Warn("dead letters have begun", "outcome", first.Headers[0].Value, "reason", first.Headers[1].Value)
}
