package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

type worker struct {
	job *partition.Job
	cfg Config
	log *slog.Logger
	layout
}

// Run works on job's share of the partitions until ctx ends. Then it commits,
// hands the partitions over and returns nil. Once it has reached the cluster it
// waits out what may pass, such as the loss of a broker, and returns an error
// only for what cannot, such as a checkpoint of another job.
func Run(ctx context.Context, job *connectors.Job, cfg Config) error {
	w, err := newWorker((*partition.Job)(job), cfg)
	if err != nil {
		return err
	}
	if err := w.prepare(ctx); ctx.Err() == nil {
		if err != nil {
			return err
		}
		return w.run(ctx)
	}
	return nil
}

func newWorker(job *partition.Job, cfg Config) (*worker, error) {
	cfg = cfg.withDefaults()
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if !job.Valid() {
		return nil, badConfig("Run needs a job from connectors.NewJob")
	}
	return &worker{job: job, cfg: cfg, log: job.Logger()}, nil
}

// run joins the group with a client that reads nothing. Each partition has a
// client of its own, so that one that waits holds up no other.
func (w *worker) run(ctx context.Context) error {
	crew, ctx := runner.NewCrew(ctx)
	start := func(_ context.Context, group *kgo.Client, assigned map[string][]int32) {
		for _, p := range assigned[w.cfg.Topic] {
			crew.Start(int(p), func(ctx context.Context) error {
				if known := w.partitions[w.cfg.Topic]; p >= known {
					return badConfig("topic %s has grown beyond %d partitions: keys have moved, so start a new group", w.cfg.Topic, known)
				}
				return runner.Run(ctx, w.job, w.partition(p, member{group, w.cfg}))
			})
		}
	}
	stop := func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
		crew.Stop(func(p int) bool { return slices.Contains(revoked[w.cfg.Topic], int32(p)) })
	}
	group, err := w.cfg.newClient(
		kgo.ConsumerGroup(w.cfg.Group), kgo.ConsumeTopics(w.cfg.Topic), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(w.cfg.SessionTimeout), kgo.HeartbeatInterval(runner.Heartbeat(w.cfg.SessionTimeout)),
		kgo.OnPartitionsAssigned(start), kgo.OnPartitionsRevoked(stop), kgo.OnPartitionsLost(stop),
	)
	if err != nil {
		return errors.Join(err, crew.Close())
	}
	defer group.Close()
	group.PauseFetchTopics(w.cfg.Topic)
	w.log.Info("worker started", "group", w.cfg.Group, "topic", w.cfg.Topic, "partitions", w.partitions[w.cfg.Topic])
	return errors.Join(w.watch(ctx, group), crew.Close())
}

// watch reports the group's troubles until ctx ends, or the group refuses the worker.
func (w *worker) watch(ctx context.Context, group *kgo.Client) error {
	for {
		switch err := group.PollFetches(ctx).Err(); {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // the error is only that ctx has ended
		case errors.Is(err, kerr.InvalidSessionTimeout), errors.Is(err, kerr.GroupAuthorizationFailed),
			errors.Is(err, kerr.InconsistentGroupProtocol):
			return fmt.Errorf("joining group %s: %w", w.cfg.Group, err)
		case err != nil:
			w.log.Warn("joining the group again", "error", err)
		}
	}
}

func (w *worker) partition(p int32, m member) runner.Claim {
	return runner.Claim{
		Number: int(p),
		Source: fmt.Sprintf("partition %d of topic %s, in %d partitions", p, w.cfg.Topic, w.partitions[w.cfg.Topic]),
		Open: func(ctx context.Context) (runner.Lease, []byte, error) {
			// Opening fences the owner, which a stale worker should not disturb.
			if err := m.confirm(ctx); err != nil {
				return nil, nil, err
			}
			return w.open(ctx, p, m.report)
		},
	}
}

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
	if response.ErrorCode == kerr.UnknownMemberID.Code {
		return runner.ErrFenced
	}
	return nil
}

// report commits the group's offset, for the tools that show lag. Nothing else
// reads it: the position that counts is in the checkpoint.
func (m member) report(ctx context.Context, partition int32, offset int64) error {
	// While the group rebalances this would wait, and the rebalance may be waiting for the partition.
	ctx, cancel := context.WithTimeout(ctx, runner.Heartbeat(m.cfg.SessionTimeout))
	defer cancel()
	var failure error
	offsets := map[string]map[int32]kgo.EpochOffset{m.cfg.Topic: {partition: {Epoch: -1, Offset: offset}}}
	m.client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, _ *kmsg.OffsetCommitResponse, err error) {
		failure = err
	})
	return failure
}
