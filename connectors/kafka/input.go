package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tidemark/tidemark/internal/runner"
)

// These stand for a timestamp in a request for offsets.
const (
	logEnd   = -1
	logStart = -2
)

func (s *session) Seek(ctx context.Context, position int64) error {
	start, err := s.offset(ctx, logStart)
	if err != nil {
		return err
	}
	end, err := s.offset(ctx, logEnd)
	if err != nil {
		return err
	}
	if end < position {
		return fmt.Errorf("%w: topic %s ends at offset %d, and the position is %d", runner.ErrInputRewound, s.w.cfg.Topic, end, position)
	}
	if s.next = position; position == 0 {
		s.next = start
	}
	s.skipDeleted(start)
	s.consume(s.w.cfg.Topic, s.next)
	return nil
}

func (s *session) skipDeleted(start int64) {
	if start > s.next {
		s.w.log.Warn("the topic has deleted records before they were read; any events among them are lost",
			"partition", s.partition, "position", s.next, "oldest", start)
		s.next = start
	}
}

func (s *session) Poll(ctx context.Context, wait time.Duration) (batch runner.Batch, err error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	fetches := s.client.PollFetches(waiting)
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if p.Topic != s.w.cfg.Topic || len(p.Records) == 0 {
			return
		}
		s.skipDeleted(min(p.LogStartOffset, p.Records[0].Offset))
		for _, r := range p.Records {
			if r.Offset >= s.next && !r.Attrs.IsControl() {
				batch.Messages = append(batch.Messages, runner.Message{Key: r.Key, Value: r.Value, Position: r.Offset})
			}
			s.next = max(s.next, r.Offset+1)
		}
		batch.Backlog = max(0, p.HighWatermark-s.next)
	})
	if len(batch.Messages) > 0 {
		return batch, nil
	}
	if err := fetches.Err(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return batch, err
	}
	end, err := s.offset(ctx, logEnd)
	batch.Backlog = max(0, end-s.next)
	return batch, err
}

// offset asks the input partition's leader where its log starts or ends.
func (s *session) offset(ctx context.Context, which int64) (int64, error) {
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Partition, partition.Timestamp = s.partition, which
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: s.w.cfg.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, s.client)
	if err == nil && (len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1) {
		err = kerr.UnknownTopicOrPartition
	}
	if err == nil {
		answer := response.Topics[0].Partitions[0]
		if err = kerr.ErrorForCode(answer.ErrorCode); err == nil {
			return answer.Offset, nil
		}
	}
	return 0, fmt.Errorf("asking for the offsets of topic %s: %w", s.w.cfg.Topic, err)
}
