package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// mergeBytes is the most that the fetches of all partitions ask for together.
const mergeBytes = 32 << 20

var errNoProgress = errors.New("the broker gives no records, although it said that there are more")

// cursor reads one Kafka partition up to an offset. It sends its own fetch requests, because the
// client's consumer reads ahead at its own pace, and does not report when only aborted or compacted
// records are left.
type cursor struct {
	*topic
	partition  int32
	next, end  int64
	fetchBytes int32

	fetched []*kgo.Record
	head    Record
}

// advance moves head to the next record, and reports whether there is one.
func (c *cursor) advance(ctx context.Context) (bool, error) {
	for len(c.fetched) == 0 && c.next < c.end {
		if err := c.fetchPatiently(ctx); err != nil {
			return false, fmt.Errorf("partition %d, offset %d: %w", c.partition, c.next, err)
		}
	}
	if len(c.fetched) == 0 || c.fetched[0].Offset >= c.end {
		return false, nil
	}
	r := c.fetched[0]
	c.fetched = c.fetched[1:]
	const logAppendTime = 1
	estimated := r.Attrs.TimestampType() != logAppendTime
	// A record cannot have arrived before the previous one. Ignore a producer's timestamp that is
	// in the future.
	arrival := c.head.Arrival
	if r.Timestamp.After(arrival) && (!estimated || !r.Timestamp.After(c.began)) {
		arrival = r.Timestamp
	} else if arrival.IsZero() {
		arrival = c.firstPastTime()
	}
	c.head = Record{Partition: c.partition, Offset: r.Offset, Key: r.Key, Value: r.Value, Time: r.Timestamp, Arrival: arrival, Estimated: estimated}
	return true, nil
}

func (c *cursor) firstPastTime() time.Time {
	for _, r := range c.fetched {
		if !r.Timestamp.After(c.began) {
			return r.Timestamp
		}
	}
	return c.began
}

// fetchPatiently retries for a while, to outlast a change of leader.
func (c *cursor) fetchPatiently(ctx context.Context) error {
	for deadline := time.Now().Add(patience); ; {
		err := c.fetch(ctx)
		if refusal, ok := errors.AsType[*kerr.Error](err); err == nil || ok && !refusal.Retriable || time.Now().After(deadline) {
			return err
		}
		c.detail.Partitions = nil
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (c *cursor) fetch(ctx context.Context) error {
	if c.detail.Partitions == nil {
		topics, err := c.admin.ListTopics(ctx, c.name)
		if err = cmp.Or(err, topics.Error()); err != nil {
			return err
		}
		c.detail = topics[c.name]
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = c.partition, c.next, c.fetchBytes
	const readCommitted = 1
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MinBytes, request.MaxWaitMillis = readCommitted, 1, 500
	request.Topics = []kmsg.FetchRequestTopic{{Topic: c.name, TopicID: c.detail.ID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, c.client.Broker(int(c.detail.Partitions[c.partition].Leader)))
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return cmp.Or(kerr.ErrorForCode(response.ErrorCode), errNoProgress)
	}
	got, next := kgo.ProcessFetchPartition(
		kgo.ProcessFetchPartitionOpts{Offset: c.next, IsolationLevel: kgo.ReadCommitted(), Topic: c.name, Partition: c.partition},
		&response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if next <= c.next {
		return cmp.Or(got.Err, errNoProgress)
	}
	c.fetched, c.next = got.Records, next
	return nil
}
