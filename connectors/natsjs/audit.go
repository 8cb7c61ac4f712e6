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

// A JetStream consumer silently skips deleted messages, and cannot tell that its stream was replaced by another of
// the same name. So a reader detects both by comparing the stream with its bookmark.

var errNoLeader = errors.New("has no leader")

func (w *worker) lookUp(ctx context.Context, name string) (jetstream.Stream, error) {
	stream, err := w.js.Stream(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	if cluster := stream.CachedInfo().Cluster; cluster != nil && len(cluster.Replicas) > 0 && cluster.Leader == "" {
		return nil, fmt.Errorf("stream %s %w", name, errNoLeader)
	}
	return stream, nil
}

func birthOf(stream jetstream.Stream) string {
	return stream.CachedInfo().Created.UTC().Format(time.RFC3339Nano)
}

// recognise checks that the stream is still the one that the bookmark refers to, and fills in the bookmark's
// Input.
func (r *reader) recognise(ctx context.Context) error {
	stream, err := r.w.lookUp(ctx, r.stream)
	ends := func() bool { return err == nil && int64(stream.CachedInfo().State.LastSeq)+1 < r.at.Next }
	// A leader may be slower to store a message than the replica that delivered it.
	for tries := 0; ends() && r.w.cfg.Replicas > 1 && tries < 30; tries++ {
		runner.Pause(ctx, time.Second)
		stream, err = r.w.lookUp(ctx, r.stream)
	}
	if err != nil {
		return err
	}
	state, birth := stream.CachedInfo().State, birthOf(stream)
	found, same, err := r.findLast(ctx, stream)
	switch {
	case err != nil:
		return err
	case r.at.Next == 0 && r.at.Input != birth:
		r.at, r.starting = partition.Bookmark{Settled: int64(state.FirstSeq)}, true
	case r.at.Input != "" && r.at.Input != birth && !same: // one restored from a backup is new, but has the same messages
		return runner.Rewound("stream %s was deleted and made again, at %s", r.stream, birth)
	case ends():
		return runner.Rewound("stream %s ends at sequence %d, and %d has been read", r.stream, state.LastSeq, r.at.Next-1)
	case found && !same:
		return runner.Rewound("stream %s has lost its end, and has another message at sequence %d than the one that was read", r.stream, r.at.Next-1)
	}
	r.at.Input, r.end = birth, int64(state.LastSeq)+1
	return nil
}

// findLast reports whether the stream has a message at the last position read, and whether it is the same message.
func (r *reader) findLast(ctx context.Context, stream jetstream.Stream) (found, same bool, err error) {
	if r.at.Stamp == 0 {
		return false, false, nil
	}
	last, err := stream.GetMsg(ctx, uint64(r.at.Next-1))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, false, nil
	} else if err != nil {
		return false, false, fmt.Errorf("stream %s: %w", r.stream, err)
	}
	return true, last.Time.UnixNano() == r.at.Stamp, nil
}

// audit estimates how many of the partition's messages the stream has deleted before they were read. The stream
// does not say which partition a deleted message was in, so each partition counts an equal share. The repartition
// log needs no audit, since its messages are numbered.
func (r *reader) audit(ctx context.Context, batch *runner.Batch) error {
	if r.task.Own {
		return nil
	}
	stream, err := r.w.lookUp(ctx, r.stream)
	if err != nil {
		return err
	}
	if birthOf(stream) != r.at.Input {
		return fmt.Errorf("stream %s has been created again", r.stream) // the next poll's recognise decides whether that is fatal
	}
	oldest, err := r.oldest(ctx, stream)
	if err != nil {
		return err
	}
	from := max(r.at.Next, r.at.Settled, 1)
	missing := oldest - from
	for _, m := range batch.Messages {
		if from <= m.Position && m.Position < oldest {
			missing--
		}
	}
	if shares := int64(r.w.cfg.Partitions); missing > 0 && !r.starting {
		batch.Lost = (missing + shares - 1) / shares
	}
	if batch.Settled = oldest; batch.Backlog == 0 {
		batch.Settled = max(oldest, r.end) // any other message from before this fetch is in another partition
	}
	if r.at.Stamp == 0 && len(batch.Messages) == 0 && batch.Backlog == 0 {
		_, err := stream.GetLastMsgForSubject(ctx, r.subject)
		if batch.Empty = errors.Is(err, jetstream.ErrMsgNotFound); err != nil && !batch.Empty {
			return fmt.Errorf("stream %s: %w", r.stream, err)
		}
	}
	r.end = int64(stream.CachedInfo().State.LastSeq) + 1
	r.starting = r.starting && len(batch.Messages) == 0 && batch.Backlog > 0
	return nil
}

// oldest returns the sequence before which the stream's limits have deleted the partition's messages.
func (r *reader) oldest(ctx context.Context, stream jetstream.Stream) (int64, error) {
	info := stream.CachedInfo()
	limit := info.Config.MaxMsgsPerSubject
	if !thinsSubjects(info.Config) {
		return int64(info.State.FirstSeq), nil
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(r.subject))
	if err != nil {
		return 0, fmt.Errorf("stream %s: %w", r.stream, err)
	}
	if info.State.Subjects[r.subject] < uint64(limit) {
		return int64(info.State.FirstSeq), nil
	}
	first, err := stream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(r.subject))
	if err != nil {
		return 0, fmt.Errorf("stream %s: %w", r.stream, err)
	}
	return int64(first.Sequence), nil
}
