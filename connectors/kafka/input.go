package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
)

// These stand for a timestamp in a request for offsets.
const (
	logEnd   = -1
	logStart = -2
)

// The isolation levels of such a request. With readCommitted the log ends where the first open transaction starts.
const (
	readAll       int8 = 0
	readCommitted int8 = 1
)

func (l *lease) Locate(ctx context.Context, t eventtime.Time) (int64, error) {
	// The end is asked for first, so that a record which comes in between is not skipped.
	end, err := l.offset(ctx, logEnd, readCommitted)
	if err != nil || t == eventtime.MaxTime {
		return end, err
	}
	first, err := l.offset(ctx, t.Add(time.Millisecond-1).Time().UnixMilli(), readCommitted)
	if first < 0 { // no record is that new
		return end, err
	}
	return first, err
}

// A message's Stamp is its leader epoch plus one. The client sends that epoch to the broker to learn whether the
// log was truncated since, even if it has grown again.

func (l *lease) Seek(ctx context.Context, at partition.Bookmark) (partition.Bookmark, error) {
	topic, err := describe(ctx, l.client, l.input)
	if err != nil {
		return at, fmt.Errorf("asking Kafka about topic %s: %w", l.input, l.w.vet(err, "Read on topic "+l.input))
	}
	start, startErr := l.offset(ctx, logStart, readAll)
	end, endErr := l.offset(ctx, logEnd, readAll)
	if err := cmp.Or(startErr, endErr); err != nil {
		return at, err
	}
	if at.Next == 0 && (at.Input != topic.id || at.Settled == 0 && topic.id == "") {
		at = partition.Bookmark{Settled: start}
	}
	if err := sameTopic(l.input, at.Input, topic.id); err != nil {
		return at, err
	}
	if end < at.Next {
		return at, runner.Rewound("partition %d of topic %s ends at offset %d, and %d has been read", l.partition, l.input, end, at.Next-1)
	}
	at.Input, l.next, l.polled, l.settled = topic.id, at.Next, at.Next, at.Settled
	if l.chunks > 0 {
		l.position, l.committed = at.Next, at.Next
	}
	if reported, _ := parseMetadata(l.found.Metadata); reported > at.Next {
		return at, runner.StateLost("the last checkpoint in partition %d of topic %s is at offset %d, but one at offset %d has been committed", l.partition, l.state, at.Next, reported)
	}
	l.skipDeleted(start)
	from := kgo.NewOffset().At(l.next)
	if at.Stamp > 0 && l.next == at.Next {
		from = from.WithEpoch(int32(at.Stamp - 1))
	}
	l.consume(l.input, from)
	return at, nil
}

// skipDeleted moves on to the log's start, and counts the messages skipped as lost. It counts none in the
// repartition log, whose receiver detects a loss from the numbers of the packs.
func (l *lease) skipDeleted(start int64) {
	if !l.task.Own {
		l.lost += max(0, start-max(l.next, l.settled))
	}
	l.next = max(l.next, start)
}

func (l *lease) Poll(ctx context.Context, wait time.Duration) (batch runner.Batch, err error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	fetches := l.client.PollFetches(waiting)
	for _, failure := range fetches.Errors() {
		if cut, ok := errors.AsType[*kgo.ErrDataLoss](failure.Err); ok {
			if l.fetched {
				// The cut may lie after the checkpoint. The client also says this when a new leader does not know the epoch.
				return batch, fmt.Errorf("%w: %w", runner.ErrStartOver, cut)
			}
			return batch, runner.Rewound("partition %d of topic %s has lost its end, from offset %d, and %d has been read", l.partition, l.input, cut.ResetTo, cut.ConsumedTo-1)
		}
	}
	clear(l.messages)
	batch.Messages = l.messages[:0]
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if p.Topic == l.input && len(p.Records) > 0 {
			l.fetched = true
			l.skipDeleted(min(p.LogStartOffset, p.Records[0].Offset))
			batch.Messages = l.appendMessages(batch.Messages, p.Records)
			batch.Backlog = max(0, p.HighWatermark-l.next)
		}
	})
	if l.messages = batch.Messages; len(batch.Messages) == 0 {
		if err := fetches.Err(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return batch, l.w.vet(err, "Read on topic "+l.input)
		}
		if batch.Backlog, err = l.backlog(ctx); err != nil {
			return batch, err
		}
		batch.Empty = batch.Backlog == 0 && l.next == 0 && !l.task.Own // so the log ends at offset 0
	}
	if batch.Lost, l.lost = l.lost, 0; !l.task.Own {
		batch.Settled = l.next
	}
	return batch, nil
}

func (l *lease) appendMessages(messages []partition.Message, records []*kgo.Record) []partition.Message {
	messages = slices.Grow(messages, len(records))
	for _, r := range records {
		if r.Offset >= l.next && !r.Attrs.IsControl() {
			messages, l.polled = append(messages, messageOf(r)), r.Offset+1
			if r.Key == nil && l.task.TrustsProducers() {
				l.w.unkeyed.Do(l.warnUnkeyed)
			}
		}
		l.next = max(l.next, r.Offset+1)
		r.Recycle() // which leaves its key and value alone
	}
	return messages
}

func (l *lease) warnUnkeyed() {
	l.w.log.Warn("a record has no key, so its producer may be spreading each key's events over the partitions; if so, "+partition.SplitRemedy, "partition", l.partition)
}

func messageOf(r *kgo.Record) partition.Message {
	m := partition.Message{Key: r.Key, Value: r.Value, Position: r.Offset, Time: eventtime.MinTime, Stamp: int64(r.LeaderEpoch) + 1}
	if milli := r.Timestamp.UnixMilli(); milli != -1 { // which stands for none
		m.Time = eventtime.UnixMilli(milli)
	}
	for _, h := range r.Headers {
		m.Headers = append(m.Headers, partition.Header{Name: h.Key, Value: string(h.Value)})
	}
	return m
}

// backlog returns the number of offsets left to read. It also detects that retention has deleted them all.
func (l *lease) backlog(ctx context.Context) (int64, error) {
	end, err := l.offset(ctx, logEnd, readAll)
	if err != nil || end <= l.next {
		return 0, err
	}
	start, err := l.offset(ctx, logStart, readAll)
	if err == nil && start >= end {
		l.skipDeleted(start)
	}
	return max(0, end-l.next), err
}

// progress returns the offset to commit for the group. Once all messages are processed it includes the transaction
// markers after the last one, so that monitoring tools show no lag.
func (l *lease) progress(position int64) int64 {
	if position == l.polled {
		return l.next
	}
	return position
}

// deleteBefore does not wait for the followers, which learn of it with their next fetch.
func (l *lease) deleteBefore(ctx context.Context, offset int64) error {
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.TimeoutMillis = 0
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: l.input, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: l.partition, Offset: offset}}}}
	response, err := request.RequestWith(ctx, l.client)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			if answer.ErrorCode != kerr.RequestTimedOut.Code {
				err = kerr.ErrorForCode(answer.ErrorCode)
			}
		}
	}
	return l.w.vet(err, "Delete on topic "+l.input)
}

// offset asks the input partition's leader for its first offset at a timestamp, or where its log starts or ends.
func (l *lease) offset(ctx context.Context, timestamp int64, isolation int8) (int64, error) {
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Partition, partition.Timestamp = l.partition, timestamp
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = isolation
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: l.input, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, l.client)
	if err == nil && (len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1) {
		err = kerr.UnknownTopicOrPartition
	}
	if err == nil {
		answer := response.Topics[0].Partitions[0]
		if err = kerr.ErrorForCode(answer.ErrorCode); err == nil {
			return answer.Offset, nil
		}
	}
	return 0, fmt.Errorf("asking for the offsets of topic %s: %w", l.input, l.w.vet(err, "Read on topic "+l.input))
}
