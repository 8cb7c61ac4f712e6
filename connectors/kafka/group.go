package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/snapshot"
)

// findGroup checks the group's stored state, and gives the job the repartition that the group already has, if any.
// It creates nothing, so a worker that it refuses is refused at its next start too.
func (w *worker) findGroup(ctx context.Context, client *kgo.Client) error {
	c := w.cfg
	// A worker writes to the state topic before it commits offsets or results. Looking for those first ensures
	// that a worker which is starting at the same time is not mistaken for lost state.
	trace, err := w.findTrace(ctx, client)
	if err != nil {
		return err
	}
	state, err := w.extents(ctx, client, c.State)
	if err != nil {
		return err
	}
	inputs := int(w.partitions[c.Topic])
	if len(state) > 0 && len(state) != inputs {
		return badConfig("topic %s has %d partitions and the state topic %s has %d: keys have moved, so start a new group", c.Topic, inputs, c.State, len(state))
	}
	if trace != "" && !everWritten(state) {
		return runner.StateLost("topic %s is missing or new, but %s", c.State, trace)
	}
	mode, err := w.storedMode(ctx, state)
	if err != nil {
		return fmt.Errorf("reading topic %s: %w", c.State, err)
	}
	job, err := w.job.ForGroup(inputs, mode)
	if err == nil {
		w.job, w.tasks = job, job.Tasks(inputs)
		err = c.check(job)
	}
	return err
}

// findTrace describes a sign that the group has worked before, if there is one.
func (w *worker) findTrace(ctx context.Context, client *kgo.Client) (string, error) {
	c := w.cfg
	offsets, err := w.groupOffsets(ctx, client)
	if err != nil {
		return "", err
	}
	for _, offset := range offsets[c.Topic] {
		if offset.At > 0 {
			return fmt.Sprintf("group %s has committed offsets in topic %s", c.Group, c.Topic), nil
		}
	}
	// Offsets expire a week after the last worker has left, so look at the output topics too. Skip those that the
	// user has named, since another group may write to them.
	own := Config{Group: c.Group}.withDefaults()
	for _, topic := range []string{c.Results, c.DeadLetters} {
		if topic != own.Results && topic != own.DeadLetters {
			continue
		}
		if found, err := w.extents(ctx, client, topic); err != nil || everWritten(found) {
			return "the group has published to topic " + topic, err
		}
	}
	return "", nil
}

func (w *worker) groupOffsets(ctx context.Context, client *kgo.Client) (kadm.OffsetResponses, error) {
	offsets, err := kadm.NewClient(client).FetchOffsets(ctx, w.cfg.Group)
	if err = cmp.Or(err, offsets.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("asking for the offsets of group %s: %w", w.cfg.Group, w.vet(err, "Read on group "+w.cfg.Group))
	}
	return offsets, nil
}

// The metadata of a task's committed offset holds its checkpoint's position, and its progress note for the other
// workers. An offset that someone has reset has no metadata, so it is not mistaken for a checkpoint's position.
const metadataFormat = "checkpoint=%d %s"

func parseMetadata(metadata string) (position int64, note string) {
	if _, err := fmt.Sscanf(metadata, "checkpoint=%d", &position); err != nil {
		return 0, ""
	}
	_, note, _ = strings.Cut(metadata, " ")
	return position, note
}

// checkStateTopics ends a running worker if a topic with checkpoints has been deleted.
func (w *worker) checkStateTopics(ctx context.Context, client *kgo.Client) error {
	for topic, id := range w.stateIDs {
		switch found, err := describe(ctx, client, topic); {
		case errors.Is(err, kerr.UnknownTopicOrPartition) || err == nil && found.id != id:
			return w.refuse(runner.StateLost("topic %s has been deleted", topic))
		case err != nil:
			return fmt.Errorf("asking Kafka about topic %s: %w", topic, err)
		}
	}
	return nil
}

// extent is the offsets of a partition. Open transactions lie between stable and end.
type extent struct{ start, stable, end int64 }

func everWritten(topic map[int32]extent) bool {
	for _, p := range topic {
		if p.end > 0 {
			return true
		}
	}
	return false
}

// extents returns the offsets of each partition of an output topic, or nil if the topic does not exist.
func (w *worker) extents(ctx context.Context, client *kgo.Client, topic string) (map[int32]extent, error) {
	_, err := describe(ctx, client, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil, nil
	}
	admin := kadm.NewClient(client)
	list := func(of func(context.Context, ...string) (kadm.ListedOffsets, error)) map[int32]kadm.ListedOffset {
		if err != nil {
			return nil
		}
		listed, failure := of(ctx, topic)
		err = cmp.Or(failure, listed.Error())
		return listed[topic]
	}
	starts, stable, ends := list(admin.ListStartOffsets), list(admin.ListCommittedOffsets), list(admin.ListEndOffsets)
	if err != nil {
		return nil, fmt.Errorf("asking for the offsets of topic %s: %w", topic, w.vet(err, "Write on topic "+topic))
	}
	all := map[int32]extent{}
	for p, end := range ends {
		all[p] = extent{starts[p].Offset, stable[p].Offset, end.Offset}
	}
	return all, nil
}

// storedMode reads the state topic from its start, and fences no owner. The first checkpoint with state is enough,
// since a group's mode never changes.
func (w *worker) storedMode(ctx context.Context, state map[int32]extent) (mode partition.Mode, err error) {
	unread := map[int32]kgo.Offset{}
	for p, e := range state {
		if e.stable > e.start {
			unread[p] = kgo.NewOffset().AtStart()
		}
	}
	if len(unread) == 0 {
		return mode, nil
	}
	client, err := w.cfg.newClient(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{w.cfg.State: maps.Clone(unread)}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return mode, err
	}
	defer client.Close()
	for begun := map[int32][][]byte{}; len(unread) > 0; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return mode, w.vet(err, "Read on topic "+w.cfg.State)
		}
		for r := range fetches.RecordsAll() {
			if r.Offset+1 >= state[r.Partition].stable {
				delete(unread, r.Partition)
			}
			if begun[r.Partition] = appendChunk(begun[r.Partition], r); len(begun[r.Partition]) == 0 {
				continue
			}
			mode, err = partition.StoredMode(slices.Concat(begun[r.Partition]...), w.source(w.cfg.Topic, int(r.Partition)))
			if mode.Known() || err != nil && !errors.Is(err, snapshot.ErrTruncated) {
				return mode, err
			}
		}
	}
	return mode, nil
}
