package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/internal/runner"
)

const (
	// One fetch is all that a partition holds of its input.
	fetchBytes = 1 << 20
	// A killed worker's open transaction holds up readers for at most this long.
	transactionTimeout = time.Minute
)

// session owns a partition through a client with the partition's transactional
// ID. The client is never used after a failed transaction, since it would mend
// itself, and go on from a state that may be out of date.
type session struct {
	w         *worker
	partition int32
	client    *kgo.Client
	closing   sync.Once
	report    func(ctx context.Context, partition int32, offset int64) error

	next   int64 // offset in the input
	chunks int   // in the last checkpoint
}

func (w *worker) open(ctx context.Context, partition int32, report func(context.Context, int32, int64) error) (runner.Session, []byte, error) {
	client, err := w.cfg.newClient(
		kgo.TransactionalID(w.cfg.transactionalID(partition)), kgo.TransactionTimeout(transactionTimeout),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(int32(w.batchBytes)),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxPartitionBytes(fetchBytes), kgo.FetchMaxWait(time.Second),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.MetadataMinAge(100*time.Millisecond),
	)
	if err != nil {
		return nil, nil, err
	}
	s := &session{w: w, partition: partition, client: client, report: report}
	checkpoint, err := s.claim(ctx)
	if err != nil {
		s.Close()
		return nil, nil, err
	}
	return s, checkpoint, nil
}

func (s *session) Close() { s.closing.Do(s.client.Close) }

func (s *session) MaxOutput() int { return s.w.batchBytes - runner.HeaderRoom }

func (s *session) Commit(ctx context.Context, outputs []runner.Output, checkpoint []byte) error {
	records := make([]*kgo.Record, len(outputs))
	for i, output := range outputs {
		records[i] = s.record(output)
	}
	state, chunks := s.stateRecords(checkpoint)
	if err := s.transact(ctx, append(records, state...)); err != nil {
		return err
	}
	s.chunks = chunks
	if err := s.report(ctx, s.partition, s.next); err != nil {
		s.w.log.Debug("the group's offset stays behind", "partition", s.partition, "error", err)
	}
	return nil
}

// record keeps a partition's outputs together, and so in order.
func (s *session) record(output runner.Output) *kgo.Record {
	r := &kgo.Record{Topic: s.w.cfg.Results, Key: output.Key, Value: output.Value}
	if output.Dead() {
		r.Topic = s.w.cfg.DeadLetters
	}
	r.Partition = s.partition % s.w.partitions[r.Topic]
	for _, header := range output.Headers {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: header.Name, Value: []byte(header.Value)})
	}
	return r
}

// transact leaves a failed transaction open. The next session aborts it.
func (s *session) transact(ctx context.Context, records []*kgo.Record) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	// Records that may have reached the broker are given up only with the client.
	defer context.AfterFunc(ctx, s.Close)()

	err := s.client.BeginTransaction()
	if err == nil {
		err = s.client.ProduceSync(ctx, records...).FirstErr()
	}
	if err == nil {
		err = s.client.EndTransaction(ctx, kgo.TryCommit)
	}
	if errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch) {
		return fmt.Errorf("%w: %w", runner.ErrFenced, err)
	}
	return err
}

func (s *session) consume(topic string, offset int64) {
	s.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: {s.partition: kgo.NewOffset().At(offset)}})
}
