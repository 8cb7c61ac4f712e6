package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tidemark/tidemark/connectors/internal/runner"
)

// member is a worker's place in the consumer group.
type member struct {
	client *kgo.Client
	cfg    Config
}

// confirm returns nil if the coordinator still knows the member.
func (m member) confirm(ctx context.Context) error {
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group = m.cfg.Group
	request.MemberID, request.Generation = m.client.GroupMetadata()
	response, err := request.RequestWith(ctx, m.client)
	if err != nil {
		return fmt.Errorf("asking who owns the partition: %w", err)
	}
	if response.ErrorCode != kerr.UnknownMemberID.Code {
		return nil
	}
	if serverSide, _ := m.client.OptValue(kgo.ServerSideBalancer).(bool); serverSide {
		return m.confirmListed(ctx, request.MemberID)
	}
	return runner.ErrFenced
}

// confirmListed is for the protocol of KIP-848, whose members the classic heartbeat does not know.
func (m member) confirmListed(ctx context.Context, id string) error {
	groups, err := kadm.NewClient(m.client).DescribeConsumerGroups(ctx, m.cfg.Group)
	group := groups[m.cfg.Group]
	if err = errors.Join(err, group.Err); err != nil {
		return fmt.Errorf("asking who owns the partition: %w", err)
	}
	if !slices.ContainsFunc(group.Members, func(other kadm.ConsumerGroupMember) bool { return other.MemberID == id }) {
		return runner.ErrFenced
	}
	return nil
}

// report commits the group's offset. It shows the lag, and that the partition
// has had a checkpoint. The position to read from is the one in that checkpoint.
func (m member) report(ctx context.Context, topic string, partition int32, offset int64, metadata string) error {
	// While the group rebalances this would wait, and the rebalance may be waiting for the partition.
	ctx, cancel := context.WithTimeout(ctx, runner.Heartbeat(m.cfg.SessionTimeout))
	defer cancel()
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			topic.Partitions[0].Metadata = &metadata
		}
		return nil
	})
	var failure error
	offsets := map[string]map[int32]kgo.EpochOffset{topic: {partition: {Epoch: -1, Offset: offset}}}
	m.client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		if failure = err; err == nil && len(response.Topics) == 1 && len(response.Topics[0].Partitions) == 1 {
			failure = kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
		}
	})
	return failure
}
