package capture

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Kafka returns a Source for the committed records of a topic. It joins no consumer group.
func Kafka(options []kgo.Opt, name string) Source {
	return func(ctx context.Context, s Stretch, emit func(Record) error) error {
		client, err := kgo.NewClient(slices.Concat(options, []kgo.Opt{
			kgo.ClientID("tidemark-capture"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.MetadataMinAge(100 * time.Millisecond),
		})...)
		if err != nil {
			return err
		}
		defer client.Close()
		t := &topic{name: name, client: client, admin: kadm.NewClient(client), began: time.Now()}
		if s.Live > 0 {
			err = t.follow(ctx, s.Live, emit)
		} else {
			err = t.merge(ctx, s, emit)
		}
		switch {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			return fmt.Errorf("topic %s does not exist", name)
		case errors.Is(err, kerr.TopicAuthorizationFailed):
			return fmt.Errorf("topic %s: this user needs the right to read it: %w", name, err)
		case errors.Is(err, kerr.OffsetOutOfRange):
			return fmt.Errorf("topic %s deleted records before they were read; choose a later stretch: %w", name, err)
		case err != nil:
			return fmt.Errorf("topic %s: %w", name, err)
		}
		return nil
	}
}

type topic struct {
	name   string
	client *kgo.Client
	admin  *kadm.Client
	began  time.Time
	detail kadm.TopicDetail
}

// offsets maps each partition to an offset.
type offsets map[int32]int64

func (o offsets) distanceTo(ends offsets) (sum int64) {
	for p, end := range ends {
		sum += max(0, end-o[p])
	}
	return sum
}

func (t *topic) list(listed kadm.ListedOffsets, err error) (offsets, error) {
	found := offsets{}
	listed.Each(func(o kadm.ListedOffset) { found[o.Partition] = o.Offset })
	if err = cmp.Or(err, listed.Error()); err == nil && len(found) == 0 {
		err = kerr.UnknownTopicOrPartition
	}
	return found, err
}

func (t *topic) at(ctx context.Context, milli int64) (offsets, error) {
	return t.list(t.admin.ListOffsetsAfterMilli(ctx, max(milli, 0), t.name))
}

// bounds returns the offsets between which the stretch lies.
func (t *topic) bounds(ctx context.Context, s Stretch) (starts, ends offsets, err error) {
	if ends, err = t.list(t.admin.ListCommittedOffsets(ctx, t.name)); err != nil {
		return nil, nil, err
	}
	if !s.Until.IsZero() {
		until, err := t.at(ctx, s.Until.UnixMilli())
		if err != nil {
			return nil, nil, err
		}
		for p := range ends {
			ends[p] = min(ends[p], until[p])
		}
	}
	if s.From.IsZero() {
		starts, err = t.list(t.admin.ListStartOffsets(ctx, t.name))
	} else {
		starts, err = t.at(ctx, s.From.UnixMilli())
	}
	if err != nil || s.Newest == 0 || starts.distanceTo(ends) <= s.Newest {
		return starts, ends, err
	}
	// Search for one start time for all partitions. Otherwise a quiet partition would seem to be
	// far behind.
	for enough, tooFew := max(s.From.UnixMilli(), 0), t.began.UnixMilli()+1; tooFew-enough > 1; {
		middle := enough + (tooFew-enough)/2
		later, err := t.at(ctx, middle)
		if err != nil {
			return nil, nil, err
		}
		if later.distanceTo(ends) >= s.Newest {
			enough, starts = middle, later
		} else {
			tooFew = middle
		}
	}
	return starts, ends, nil
}

// merge emits the records of all partitions in order of arrival. It holds one fetch for each
// partition.
func (t *topic) merge(ctx context.Context, s Stretch, emit func(Record) error) error {
	starts, ends, err := t.bounds(ctx, s)
	if err != nil {
		return err
	}
	var waiting cursors
	for p, end := range ends {
		c := &cursor{topic: t, partition: p, next: starts[p], end: end, fetchBytes: int32(min(1<<20, mergeBytes/len(ends)))}
		if more, err := c.advance(ctx); err != nil {
			return err
		} else if more {
			heap.Push(&waiting, c)
		}
	}
	for left := starts.distanceTo(ends); len(waiting) > 0; {
		c := waiting[0]
		left -= c.head.Offset + 1 - starts[c.partition]
		starts[c.partition] = c.head.Offset + 1
		if s.Newest == 0 || left < s.Newest {
			if err := emit(c.head); err != nil {
				return err
			}
		}
		if more, err := c.advance(ctx); err != nil {
			return err
		} else if more {
			heap.Fix(&waiting, 0)
		} else {
			left -= c.end - starts[c.partition]
			heap.Pop(&waiting)
		}
	}
	return nil
}

// cursors is a heap.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h cursors) Less(i, j int) bool {
	return cmp.Or(h[i].head.Arrival.Compare(h[j].head.Arrival), cmp.Compare(h[i].partition, h[j].partition)) < 0
}
func (h *cursors) Push(c any) { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// follow captures live. Each record's arrival is the time at which it is received.
func (t *topic) follow(ctx context.Context, span time.Duration, emit func(Record) error) error {
	ends, err := t.list(t.admin.ListCommittedOffsets(ctx, t.name))
	if err != nil {
		return err
	}
	from := map[int32]kgo.Offset{}
	for p, end := range ends {
		from[p] = kgo.NewOffset().At(end)
	}
	t.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{t.name: from})
	listening, cancel := context.WithTimeout(ctx, span)
	defer cancel()
	for {
		fetches := t.client.PollFetches(listening)
		now := time.Now()
		for r := range fetches.RecordsAll() {
			if err := emit(Record{Partition: r.Partition, Offset: r.Offset, Key: r.Key, Value: r.Value, Time: r.Timestamp, Arrival: now}); err != nil {
				return err
			}
		}
		if listening.Err() != nil {
			// The client retries silently, so check that the topic was quiet and not unreachable.
			_, err := t.list(t.admin.ListCommittedOffsets(ctx, t.name))
			return err
		}
		if err := fetches.Err(); err != nil {
			return err
		}
	}
}
