package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

// lookEvery is how soon a worker with nothing to commit notices a change to its topics.
const lookEvery = 5 * time.Second

type worker struct {
	job *partition.Job
	cfg Config
	log *slog.Logger
	layout
	// stop ends the worker, with a [refusal].
	stop context.CancelCauseFunc
	// unkeyed warns of a record without a key.
	unkeyed sync.Once
	records recordPool
}

// Run runs one worker of the job's group until ctx ends. It then commits, releases its partitions and returns nil.
// Once it has reached the cluster, it retries after temporary failures, such as the loss of a broker. It returns
// an error only for a permanent one, such as a missing ACL or a checkpoint of another job.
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
	if !job.Valid() {
		return nil, badConfig("Run needs a job from connectors.NewJob")
	}
	if err := cfg.check(job); err != nil {
		return nil, err
	}
	return &worker{job: job, cfg: cfg, log: job.Logger(), stop: func(error) {}}, nil
}

// run joins the group with a client that reads nothing. Each partition has a
// client of its own, so that one that waits holds up no other.
func (w *worker) run(ctx context.Context) error {
	ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	crew, ctx := runner.NewCrew(ctx)
	observer, err := w.cfg.newClient()
	if err != nil {
		return errors.Join(err, crew.Close())
	}
	defer observer.Close()
	board := &runner.Board{Repeat: w.cfg.SessionTimeout / 4, Read: func(ctx context.Context) (map[int]string, error) { return w.notes(ctx, observer) }}
	start := func(_ context.Context, group *kgo.Client, assigned map[string][]int32) {
		if slices.ContainsFunc(assigned[w.cfg.Topic], func(p int32) bool { return p >= w.partitions[w.cfg.Topic] }) {
			_ = w.grown() // it ends the worker
			return
		}
		for _, task := range w.tasks {
			if w.among(assigned, task) {
				crew.Start(task.Number, func(ctx context.Context) error {
					return runner.Run(ctx, w.job, w.claim(task, member{group, w.cfg}, board))
				})
			}
		}
	}
	stop := func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
		crew.Stop(func(task int) bool { return w.among(revoked, w.tasks[task]) })
	}
	topics := []string{w.cfg.Topic}
	if w.job.OwnPartitions() > 0 {
		topics = append(topics, w.cfg.Repartition)
	}
	group, err := w.cfg.newClient(
		kgo.ConsumerGroup(w.cfg.Group), kgo.ConsumeTopics(topics...), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(w.cfg.SessionTimeout), kgo.HeartbeatInterval(runner.Heartbeat(w.cfg.SessionTimeout)),
		kgo.OnPartitionsAssigned(start), kgo.OnPartitionsRevoked(stop), kgo.OnPartitionsLost(stop),
	)
	if err != nil {
		return errors.Join(err, crew.Close())
	}
	defer group.Close()
	group.PauseFetchTopics(topics...)
	w.log.Info("worker started", "group", w.cfg.Group, "topic", w.cfg.Topic, "partitions", w.partitions[w.cfg.Topic], "mode", w.job.Steps())
	w.watch(ctx, group, topics)
	err = crew.Close()
	if refused, ok := errors.AsType[refusal](context.Cause(ctx)); ok {
		return refused.error
	}
	return err
}

// watch reports the group's errors and checks the topics periodically, until ctx ends.
func (w *worker) watch(ctx context.Context, group *kgo.Client, topics []string) {
	for ctx.Err() == nil {
		polling, cancel := context.WithTimeout(ctx, lookEvery)
		if err := w.vet(group.PollFetches(polling).Err(), "Read on topic "+strings.Join(topics, " and on topic ")); err != nil && polling.Err() == nil {
			w.log.Warn("joining the group again", "error", err)
		}
		cancel()
		if err := errors.Join(w.checkInput(ctx, group), w.checkInputPolicy(ctx, group), w.checkStateTopics(ctx, group)); err != nil && ctx.Err() == nil {
			w.log.Warn("the periodic check of the topics failed", "error", err)
		}
	}
}

// topicsOf returns the topic that a task reads, and the topic of its checkpoint. The task uses the same partition
// number in both.
func (w *worker) topicsOf(task partition.Task) (input, state string) {
	if task.Own {
		return w.cfg.Repartition, w.cfg.ownState()
	}
	return w.cfg.Topic, w.cfg.State
}

func (w *worker) among(partitions map[string][]int32, task partition.Task) bool {
	topic, _ := w.topicsOf(task)
	return slices.Contains(partitions[topic], int32(task.Reads))
}

// source is stored in checkpoints.
func (w *worker) source(topic string, number int) string {
	return fmt.Sprintf("partition %d of topic %s, in %d partitions", number, topic, w.partitions[topic])
}

// notes returns what the tasks have reported with their offsets.
func (w *worker) notes(ctx context.Context, client *kgo.Client) (map[int]string, error) {
	offsets, err := w.groupOffsets(ctx, client)
	notes := map[int]string{}
	for _, task := range w.tasks {
		topic, _ := w.topicsOf(task)
		if offset, ok := offsets.Lookup(topic, int32(task.Reads)); ok {
			_, notes[task.Number] = parseMetadata(offset.Metadata)
		}
	}
	return notes, err
}

func (w *worker) claim(task partition.Task, m member, board *runner.Board) runner.Claim {
	topic, _ := w.topicsOf(task)
	return runner.Claim{
		Task:     task,
		Source:   w.source(topic, task.Reads),
		Board:    board,
		Occupied: func(ctx context.Context) (int, error) { return w.occupied(ctx, m.client) },
		Open: func(ctx context.Context) (runner.Lease, []byte, error) {
			// Opening fences the owner, which a stale worker should not disturb.
			if err := m.confirm(ctx); err != nil {
				return nil, nil, err
			}
			return w.open(ctx, task, m.report)
		},
	}
}
