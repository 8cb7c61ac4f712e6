package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tidemark/tidemark/internal/partition"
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
func Run(ctx context.Context, j *partition.Job, p Claim) error {
	log := j.Logger().With("partition", p.Number)
	for backoff := new(Backoff); ctx.Err() == nil; backoff.Wait(ctx) {
		t := tenure{Job: j, claim: p, log: log}
		err := t.run(ctx)
		if t.committed {
			*backoff = Backoff{}
		}
		switch {
		case err == nil:
		case Fatal(err):
			return fmt.Errorf("partition %d: %w", p.Number, err)
		case errors.Is(err, ErrFenced):
			j.Meters().CountFailure("fenced")
			log.Warn("partition lost", "error", err)
		default:
			j.Meters().CountFailure("broker")
			log.Warn("going back to the last checkpoint", "error", err)
		}
	}
	return nil
}

// tenure is the work of one lease.
type tenure struct {
	*partition.Job
	partition.Processor
	claim  Claim
	log    *slog.Logger
	lease  Lease
	gauges *partition.Gauges

	committed, warned bool
	lastCommit        time.Time
	savedPosition     int64
	checkpointSize    int
	caughtUp          time.Time // when the broker last said that nothing was waiting
}

func (t *tenure) run(ctx context.Context) error {
	began := t.Clock().Now()
	lease, checkpoint, err := t.claim.Open(ctx)
	if err == nil {
		defer lease.Close()
		t.lease = lease
		err = t.resume(ctx, checkpoint)
	}
	if err != nil {
		if ctx.Err() != nil && !Fatal(err) {
			return nil
		}
		return err
	}
	took := t.Clock().Now().Sub(began)
	t.Meters().CountRestore(took)
	t.gauges = t.Meters().Watch(t.claim.Number, t.Stats(), len(checkpoint))
	defer t.Meters().Forget(t.claim.Number, t.gauges)
	t.log.Info("partition taken", "position", t.Position(), "checkpoint_bytes", len(checkpoint), "took", took)

	if err := t.work(ctx); err != nil {
		return err
	}
	t.log.Info("partition handed over", "position", t.Position())
	return nil
}

func (t *tenure) resume(ctx context.Context, checkpoint []byte) (err error) {
	if t.Processor, err = t.NewProcessor(t.claim.Source); err != nil {
		return err
	}
	if checkpoint != nil {
		if err := t.Restore(checkpoint); err != nil {
			return fmt.Errorf("restoring the checkpoint: %w", err)
		}
	}
	t.Outbox().Address(t.claim.Number, t.lease.MaxOutput())
	t.lastCommit, t.savedPosition, t.checkpointSize = t.Clock().Now(), t.Position(), len(checkpoint)
	return t.lease.Seek(ctx, t.Position())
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
		full := t.Outbox().Bytes() >= max(outboxBytes, t.checkpointSize)
		if full || t.Clock().Now().Sub(t.lastCommit) >= t.CommitEvery() {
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
	batch, err := t.lease.Poll(ctx, min(max(t.CommitEvery()/2, 10*time.Millisecond), 500*time.Millisecond))
	since := t.caughtUp
	t.caughtUp = time.Time{}
	if err != nil {
		return err
	}
	now, quiet := t.Clock().Now(), time.Duration(0)
	if batch.Backlog == 0 {
		if t.caughtUp = now; len(batch.Messages) == 0 && !since.IsZero() {
			quiet = now.Sub(since)
		}
	}
	t.gauges.ShowBacklog(batch.Backlog)
	t.Process(batch.Messages, now, quiet)
	return nil
}

// commit does nothing if there is no news. A watermark that only the clock has
// moved is none until it closes a window.
func (t *tenure) commit(ctx context.Context) error {
	out := t.Outbox()
	if len(out.Outputs()) == 0 && t.Position() == t.savedPosition {
		t.gauges.Show(t.Stats(), t.checkpointSize)
		return nil
	}
	began := t.Clock().Now()
	checkpoint, err := t.Checkpoint()
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsaved, err)
	}
	if err := t.lease.Commit(ctx, out.Outputs(), checkpoint); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	t.committed, t.lastCommit, t.savedPosition, t.checkpointSize = true, t.Clock().Now(), t.Position(), len(checkpoint)
	took := t.lastCommit.Sub(began)
	t.Meters().CountCommit(out, took)
	t.gauges.Show(t.Stats(), len(checkpoint))
	t.log.Debug("committed", "position", t.Position(), "outputs", len(out.Outputs()), "checkpoint_bytes", len(checkpoint), "took", took)
	t.noteDeadLetters(out.Outputs())
	out.Clear()
	return nil
}

// noteDeadLetters speaks once a lease, since a flood of them must not become one of logs.
func (t *tenure) noteDeadLetters(outputs []partition.Output) {
	i := slices.IndexFunc(outputs, partition.Output.Dead)
	if t.warned || i < 0 {
		return
	}
	t.warned = true
	first := outputs[i]
	t.log.Warn("dead letters have begun", "outcome", first.Headers[0].Value, "reason", first.Headers[1].Value)
}
