package natsjs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

// Every task gets a head, the message that lists its checkpoint, before the group's first heartbeat and before
// anything is purged from the output stream. So a head that is missing later must have been lost, and cannot be
// mistaken for a new group.

// checkOutputKept refuses to create the output stream for a group that has run before, since that would publish
// its results again.
func (w *worker) checkOutputKept(ctx context.Context) error {
	if worked, err := w.everWritten(ctx, w.cfg.workersStream()); err != nil || !worked {
		return err
	}
	if kept, err := w.everWritten(ctx, w.cfg.outputStream()); err != nil || kept {
		return err
	}
	return runner.StateLost("stream %s is missing or new, but stream %s shows that the group has worked before", w.cfg.outputStream(), w.cfg.workersStream())
}

func (w *worker) everWritten(ctx context.Context, name string) (bool, error) {
	stream, err := w.lookUp(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return false, nil
	}
	return err == nil && stream.CachedInfo().State.LastSeq > 0, err
}

// prepareGroup gives the job the repartition that the group already has, if any, and writes the first heads of a
// new group.
func (w *worker) prepareGroup(ctx context.Context) error {
	mode, err := w.storedMode(ctx)
	if err != nil {
		return err
	}
	job, err := w.job.ForGroup(w.cfg.Partitions, mode)
	if err != nil {
		return err
	}
	tasks := job.Tasks(w.cfg.Partitions)
	info, err := w.subjects(ctx, w.cfg.outputStream(), w.cfg.Prefix+".checkpoint.*.head")
	if err != nil {
		return err
	}
	headless := slices.DeleteFunc(slices.Clone(tasks), func(t partition.Task) bool {
		return info.State.Subjects[w.cfg.checkpointSubject(t.Number, "head")] > 0
	})
	// A group that has no state yet may still gain a repartition.
	if len(headless) > 0 && info.State.Msgs < info.State.LastSeq && (!headless[0].Own || mode.Known()) {
		return w.headLost(headless[0])
	}
	// A stream that a user or an earlier release has created may lack the repartition's subjects.
	if own, found := w.cfg.ownSubjects(), info.Config; job.OwnPartitions() > 0 && !slices.Contains(found.Subjects, own) {
		found.Subjects = append(found.Subjects, own)
		if _, err := w.js.UpdateStream(ctx, found); err != nil {
			return fmt.Errorf("adding the subject %s to stream %s: %w", own, found.Name, err)
		}
	}
	for _, task := range headless {
		// It is refused if another worker has been quicker.
		if err := (&ledger{w: w, task: task}).advance(ctx, nil, head{lease: w.id}); err != nil && !errors.Is(err, runner.ErrFenced) {
			return fmt.Errorf("stream %s: %w", w.cfg.outputStream(), err)
		}
	}
	w.job, w.tasks = job, tasks
	return nil
}

func (w *worker) headLost(task partition.Task) error {
	return runner.StateLost("the checkpoint on %s is gone from stream %s, as after a purge, or a server's restart with a max_age",
		w.cfg.checkpointSubject(task.Number, "*"), w.cfg.outputStream())
}

// storedMode returns the mode in the first checkpoint that has state. It fences no owner.
func (w *worker) storedMode(ctx context.Context) (mode partition.Mode, err error) {
	for p := 0; p < w.cfg.Partitions && !mode.Known(); p++ {
		l := &ledger{w: w, task: partition.Task{Number: p, Reads: p}}
		if err := l.readHead(ctx); err != nil {
			return mode, err
		}
		b, err := l.load(ctx)
		if err == nil && b.checkpoint != nil {
			mode, err = partition.StoredMode(b.checkpoint, w.sourceName(l.task))
		}
		if err != nil {
			return mode, fmt.Errorf("partition %d: %w", p, err)
		}
	}
	return mode, nil
}
