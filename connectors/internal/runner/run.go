package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
)

const (
	// handOverTime is how long the last commit may take.
	handOverTime = 20 * time.Second
	// idleCommits is the number of commit intervals between the commits that only update a quiet partition's
	// bookmark.
	idleCommits = 10
	// shortestWait leaves a broker the time to answer a poll.
	shortestWait = 10 * time.Millisecond
)

// Run works on a partition until ctx ends, and then commits. After a failure it
// forgets what was not committed, and starts again from the broker's checkpoint.
// It returns only [Fatal] errors.
func Run(ctx context.Context, j *partition.Job, p Claim) error {
	log := j.Logger().With("partition", p.Number)
	if p.Keyless() && p.Number == 0 {
		log.Warn("the job has no key, so its results are whole only while all events go to one partition; if they do not, " + partition.SplitRemedy)
	}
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
			j.Meters().CountFailure(partition.Fenced)
			log.Warn("partition lost", "error", err)
		default:
			j.Meters().CountFailure(partition.BrokerFault)
			log.Warn("going back to the last checkpoint", "error", err)
		}
	}
	return nil
}

// tenure is the state of a task for the duration of one lease. It reads no input during a commit, so a slow broker
// slows the reading down and does not fill the memory.
type tenure struct {
	*partition.Job
	*partition.Processor
	claim  Claim
	log    *slog.Logger
	lease  Lease
	gauges *partition.Gauges
	alignment

	// batch is the last poll's answer. Its Messages are those that the processor has yet to take.
	batch                      Batch
	saved                      partition.Bookmark
	committed, warned, unsaved bool // unsaved forces a commit, even without new messages
	lastCommit, lastLoss       time.Time
	caughtUp                   time.Time // when the broker last said that nothing was waiting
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
	if t.unsaved {
		if err := t.commit(ctx, true); err != nil {
			return err
		}
	}
	t.log.Info("partition taken", "position", t.Bookmark().Next, "checkpoint_bytes", len(checkpoint), "took", took)

	if err := t.work(ctx); err != nil {
		return err
	}
	t.log.Info("partition handed over", "position", t.Bookmark().Next)
	return nil
}

func (t *tenure) resume(ctx context.Context, checkpoint []byte) (err error) {
	if t.Processor, t.unsaved, err = t.Resume(t.claim.Task, t.claim.Source, t.lease.MaxOutput(), checkpoint); err != nil {
		return fmt.Errorf("restoring the checkpoint: %w", err)
	}
	if t.unsaved {
		t.log.Info("the state of a changed job is adopted")
	}
	if err := t.checkAlone(ctx); err != nil {
		return err
	}
	t.lastCommit, t.saved, t.progress = t.Clock().Now(), t.Bookmark(), unknown
	t.noteCommitted()
	at := t.saved
	if checkpoint == nil && !t.claim.Own && t.From() > 0 {
		if at.Next, err = t.lease.Locate(ctx, t.From()); err != nil {
			return err
		}
		t.unsaved = true // otherwise the next owner would locate the end again, and skip the messages in between
	}
	at, err = t.lease.Seek(ctx, at)
	t.SetBookmark(at, 0)
	return err
}

// checkAlone refuses a job without keys if several partitions hold messages, since each would publish a partial
// total.
func (t *tenure) checkAlone(ctx context.Context) error {
	if !t.claim.MustBeAlone() {
		return nil
	}
	n, err := t.claim.Occupied(ctx)
	if err == nil && n > 1 {
		return fmt.Errorf("%w: %w: the job has no key, and %d partitions have messages; %s", slicer.ErrConfig, partition.ErrSplitKey, n, partition.SplitRemedy)
	}
	return err
}

func (t *tenure) work(ctx context.Context) error {
	committing, cancel := outlive(ctx, handOverTime)
	defer cancel()
	for backoff := new(Backoff); ctx.Err() == nil; {
		if err := t.step(ctx); err == nil {
			*backoff = Backoff{}
			t.updateActivity()
		} else if Fatal(err) || errors.Is(err, ErrStartOver) {
			return err
		} else if backoff.Wait(ctx) {
			t.log.Warn("could not read the input", "error", err)
		}
		if since := t.Clock().Now().Sub(t.lastCommit); t.Halted() || since >= t.CommitEvery() {
			if err := t.commit(committing, since/idleCommits >= t.CommitEvery()); err != nil {
				return err
			}
		}
		t.announce(committing)
	}
	if err := t.commit(committing, true); err != nil {
		return err
	}
	t.progress.activity = busy // a backlog may build up before the next owner starts
	t.announce(committing)
	return nil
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

// step processes the messages left over from a halt, or else polls for new ones. It only waits if the task is too
// far ahead of a peer.
func (t *tenure) step(ctx context.Context) error {
	paused, err := t.align(ctx)
	if t.gauges.ShowPaused(paused); paused || err != nil {
		t.caughtUp = time.Time{}
		Pause(ctx, pauseStep)
		return err
	}
	var waited time.Duration
	if !t.Halted() {
		if waited, err = t.poll(ctx); err != nil {
			return err
		}
	}
	if t.batch.Messages, err = t.Process(t.batch.Messages, t.Clock().Now(), waited); err != nil {
		return fmt.Errorf("%w: %w", errUnprocessed, err)
	}
	at := t.Bookmark()
	if len(t.batch.Messages) == 0 {
		at.Settled = max(at.Settled, t.batch.Settled)
	}
	t.SetBookmark(at, t.batch.Lost)
	t.batch.Lost = 0
	return nil
}

func (t *tenure) pollWait() time.Duration {
	return min(max(t.CommitEvery()/2, shortestWait), 500*time.Millisecond)
}

// nextWait is pollWait, unless that would delay a commit.
func (t *tenure) nextWait() time.Duration {
	if t.Bookmark().Next == t.saved.Next {
		return t.pollWait()
	}
	untilCommit := t.CommitEvery() - t.Clock().Now().Sub(t.lastCommit)
	return min(t.pollWait(), max(untilCommit, shortestWait))
}

// poll reads the next batch. It returns the time for which the broker has confirmed that nothing else was waiting,
// which is what idle timeouts count.
func (t *tenure) poll(ctx context.Context) (waited time.Duration, err error) {
	since := t.caughtUp
	t.caughtUp = time.Time{}
	others, err := t.othersReached(ctx)
	if err != nil {
		return 0, err
	}
	batch, err := t.lease.Poll(ctx, t.nextWait())
	if err != nil {
		return 0, err
	}
	if batch.Empty && others != eventtime.MinTime {
		t.StandAside(others)
	}
	if t.batch = batch; batch.Backlog == 0 {
		if t.caughtUp = t.Clock().Now(); !since.IsZero() {
			waited = t.caughtUp.Sub(since)
		}
	}
	t.gauges.ShowBacklog(batch.Backlog)
	t.noteQuiet(ctx, waited)
	return waited, t.noteLoss(batch.Lost)
}

func (t *tenure) noteLoss(lost int64) error {
	const remedy = "have the broker keep the input longer, or add workers"
	switch now := t.Clock().Now(); {
	case lost == 0:
		return nil
	case !t.AcceptsLoss():
		return fmt.Errorf("%w: about %d messages from position %d; %s. To go on without them, run once with %s",
			ErrInputLost, lost, t.Bookmark().Next, remedy, acceptLoss)
	case now.Sub(t.lastLoss) >= time.Minute:
		t.lastLoss = now
		t.log.Warn("the broker has deleted messages before they were read, and any events among them are lost: "+remedy, "messages", lost, "position", t.Bookmark().Next)
	}
	t.unsaved = true
	return nil
}

// commit stores the outputs and a checkpoint, unless nothing has changed. A watermark that only the clock has
// moved is no change until it completes a window. A bookmark that has moved without a message is a change only if
// anyBookmark is set.
func (t *tenure) commit(ctx context.Context, anyBookmark bool) error {
	out, at := t.Seal(), t.Bookmark()
	news := len(out.Outputs()) > 0 || at.Next != t.saved.Next || t.unsaved
	if !news && (at == t.saved || !anyBookmark) {
		t.gauges.Show(t.Stats(), t.CheckpointBytes())
		return nil
	}
	if len(out.Outputs()) > 0 {
		if err := t.checkAlone(ctx); err != nil {
			return err
		}
	}
	began := t.Clock().Now()
	checkpoint, delta, err := t.Checkpoint()
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsaved, err)
	}
	if err := t.lease.Commit(ctx, Commit{out.Outputs(), checkpoint, delta, at.Next}); err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	t.committed, t.unsaved, t.lastCommit, t.saved = true, false, t.Clock().Now(), at
	t.gauges.Show(t.Stats(), t.CheckpointBytes())
	if took := t.lastCommit.Sub(began); news {
		t.Meters().CountCommit(out, took)
		t.log.Debug("committed", "position", at.Next, "outputs", len(out.Outputs()), "checkpoint_bytes", len(checkpoint), "delta", delta, "took", took)
	}
	t.noteDeadLetters(out.Outputs())
	t.noteCommitted()
	out.Clear()
	return nil
}

// noteDeadLetters logs the first dead letter of a lease. It logs no others, so that bad input cannot flood the
// log.
func (t *tenure) noteDeadLetters(outputs []partition.Output) {
	i := slices.IndexFunc(outputs, partition.Output.Dead)
	if t.warned || i < 0 {
		return
	}
	t.warned = true
	first := outputs[i]
	t.log.Warn("dead letters have begun; this is the first, and later ones are not logged", "outcome", first.Headers[0].Value, "reason", first.Headers[1].Value)
}
