package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
)

// fetchBytes is the compressed size of a fetch. A partition holds two of them in memory, and small records
// take some twenty times as much room there. A batch that is larger is fetched all the same.
const fetchBytes = 256 << 10

// lease owns a partition through a client with the partition's transactional ID. The client is never used after a
// failed transaction, because it would recover by itself, and the task would continue from state that may be out
// of date.
type lease struct {
	w            *worker
	task         partition.Task
	input, state string // topics
	partition    int32  // of both
	client       *kgo.Client
	closing      sync.Once
	report       reporter
	found        kadm.OffsetResponse // the group's offset before the claim

	// next is the offset to read. Those before settled are no loss if they are deleted.
	next, settled, lost int64
	// polled is the position after the last message that Poll has given.
	polled   int64
	fetched  bool // since Seek
	messages []partition.Message
	chunks   int // in the last checkpoint
	// position is that checkpoint's, and committed the group's offset that goes with it. Both are 0 if there is none.
	position, committed int64
	// deleted is the offset before which this lease has emptied the group's own log.
	deleted int64
}

type reporter func(ctx context.Context, topic string, partition int32, offset int64, metadata string) error

func (w *worker) open(ctx context.Context, task partition.Task, report reporter) (runner.Lease, []byte, error) {
	client, err := w.cfg.newClient(
		kgo.TransactionalID(w.cfg.transactionalID(task.Number)), kgo.TransactionTimeout(w.cfg.TransactionTimeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(int32(w.batchBytes)),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxPartitionBytes(fetchBytes), kgo.FetchMaxWait(time.Second), kgo.WithPools(&w.records),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.MetadataMinAge(100*time.Millisecond),
	)
	if err != nil {
		return nil, nil, err
	}
	l := &lease{w: w, task: task, partition: int32(task.Reads), client: client, report: report}
	l.input, l.state = w.topicsOf(task)
	checkpoint, err := l.claimChecked(ctx)
	if err != nil {
		l.Close()
		return nil, nil, err
	}
	return l, checkpoint, nil
}

// claimChecked compares the checkpoint with the group's offset. That is committed
// after the checkpoint, and read here before it, so it cannot be the newer of the two.
func (l *lease) claimChecked(ctx context.Context) ([]byte, error) {
	offsets, err := l.w.groupOffsets(ctx, l.client)
	if err != nil {
		return nil, err
	}
	l.found, _ = offsets.Lookup(l.input, l.partition)
	checkpoint, err := l.claim(ctx)
	if err == nil && checkpoint == nil && l.found.At > 0 {
		return nil, runner.StateLost("partition %d of topic %s has no checkpoint, but the group has read topic %s up to offset %d", l.partition, l.state, l.input, l.found.At)
	}
	return checkpoint, err
}

func (l *lease) Close() { l.closing.Do(l.client.Close) }

func (l *lease) MaxOutput() int { return l.w.batchBytes - runner.HeaderRoom }

func (l *lease) Commit(ctx context.Context, c runner.Commit) error {
	// Once keys have moved to new partitions, these results may lack some of their events.
	if err := l.w.checkInput(ctx, l.client); err != nil {
		return err
	}
	state, chunks := l.stateRecords(c.Checkpoint, c.Delta)
	outputs, records := make([]kgo.Record, len(c.Outputs)), make([]*kgo.Record, len(c.Outputs), len(c.Outputs)+len(state))
	for i, output := range c.Outputs {
		outputs[i], records[i] = l.record(output), &outputs[i]
	}
	if err := l.w.checkRetention(outputs); err != nil {
		return err
	}
	if err := l.transact(ctx, append(records, state...)); err != nil {
		return err
	}
	l.chunks, l.position, l.committed = chunks, c.Position, l.progress(c.Position)
	return nil
}

// Announce commits the group's offset with the note, and deletes the packs that the task has read and committed.
func (l *lease) Announce(ctx context.Context, note string) error {
	var err error
	if l.task.Own && l.deleted < l.position {
		if err = l.deleteBefore(ctx, l.position); err == nil {
			l.deleted = l.position
		}
	}
	return errors.Join(err, l.report(ctx, l.input, l.partition, l.committed, fmt.Sprintf(metadataFormat, l.position, note)))
}

// record keeps a partition's outputs together, and so in order.
func (l *lease) record(output partition.Output) kgo.Record {
	r := kgo.Record{Topic: l.w.cfg.Results, Partition: int32(l.task.Index), Key: output.Key, Value: output.Value}
	switch {
	case output.Onward:
		r.Topic, r.Partition = l.w.cfg.Repartition, int32(output.To)
	case output.Dead():
		r.Topic = l.w.cfg.DeadLetters
	case l.w.cfg.WindowTimestamps:
		r.Timestamp = max(output.Time, 0).Time() // Kafka has none before 1970
	}
	r.Partition %= l.w.partitions[r.Topic]
	for _, header := range output.Headers {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: header.Name, Value: []byte(header.Value)})
	}
	return r
}

// checkRetention stops the worker if a result's timestamp is so old that Kafka could delete the result before it
// is read.
func (w *worker) checkRetention(records []kgo.Record) error {
	if !w.cfg.WindowTimestamps || w.retention == 0 {
		return nil
	}
	oldest := w.job.Clock().Now().Add(-w.retention / 2)
	for i := range records {
		if r := &records[i]; r.Topic == w.cfg.Results && r.Timestamp.Before(oldest) {
			return w.refuse(badConfig("a result has the timestamp %v, and topic %s deletes records that are older than %v: raise its retention.ms, or set that to -1",
				eventtime.FromTime(r.Timestamp), r.Topic, eventtime.FormatDuration(w.retention)))
		}
	}
	return nil
}

// transact leaves a failed transaction open. The next lease aborts it.
func (l *lease) transact(ctx context.Context, records []*kgo.Record) error {
	ctx, cancel := context.WithTimeout(ctx, l.w.cfg.TransactionTimeout)
	defer cancel()
	// Closing the client is the only way to abandon records that may have reached the broker.
	defer context.AfterFunc(ctx, l.Close)()

	err := l.client.BeginTransaction()
	if err == nil {
		err = l.produce(ctx, records)
	}
	if err == nil {
		err = l.w.vet(l.client.EndTransaction(ctx, kgo.TryCommit), l.rightToTransact())
	}
	if errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch) {
		return fmt.Errorf("%w: %w", runner.ErrFenced, err)
	}
	return err
}

func (l *lease) rightToTransact() string {
	return "Write on transactional ID " + l.w.cfg.transactionalID(l.task.Number)
}

func (l *lease) produce(ctx context.Context, records []*kgo.Record) error {
	results := l.client.ProduceSync(ctx, records...)
	// A refusal for one topic may fail the records of the others too.
	var denied []string
	var denial error
	for _, result := range results {
		if errors.Is(result.Err, kerr.TopicAuthorizationFailed) && !slices.Contains(denied, result.Record.Topic) {
			denied, denial = append(denied, result.Record.Topic), result.Err
		}
	}
	if denial != nil {
		return l.w.vet(denial, "Write on topic "+strings.Join(denied, " and on topic "))
	}
	return l.w.vet(results.FirstErr(), l.rightToTransact())
}

func (l *lease) consume(topic string, from kgo.Offset) {
	l.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: {l.partition: from}})
}
