package natsjs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

const (
	requestTimeout = 5 * time.Second
	// The server's defaults are 1,000 messages in a batch, and 50 open batches
	// in a stream, which all workers share.
	defaultBatchSize = 1000
	openBatches      = 8
	// upkeep stands in for a partition number, for the goroutine that runs keepUp.
	upkeep = -1
)

type worker struct {
	js  jetstream.JetStream
	job *partition.Job
	cfg Config
	log *slog.Logger
	id  string

	output, workers jetstream.Stream
	maxOutput       int
	batchSize       atomic.Int64
	batchSlots      chan struct{}
	tasks           []partition.Task
	// transformed says that the input's subject transform chose the partitions when the worker started.
	transformed bool
	// largeFetch is held for a message that exceeds a partition's share of fetchBytes.
	largeFetch sync.Mutex
	board      runner.Board
}

// Run runs one worker of the job's group until ctx ends. It then commits, releases its partitions and returns nil.
// It retries after temporary failures, such as a leader election. It returns an error only for a permanent one,
// such as a checkpoint of another job or a closed connection.
//
// The connection carries the TLS settings and credentials. Open it with nats.MaxReconnects(-1), and close it after
// Run has returned.
func Run(ctx context.Context, conn *nats.Conn, job *connectors.Job, cfg Config) error {
	w, err := newWorker(conn, (*partition.Job)(job), cfg)
	if err != nil {
		return err
	}
	if err := w.prepare(ctx); ctx.Err() == nil {
		if err != nil && w.cfg.Domain != "" {
			return fmt.Errorf("in the JetStream domain %s: %w", w.cfg.Domain, err)
		} else if err != nil {
			return err
		}
		return w.run(ctx)
	}
	return nil
}

func newWorker(conn *nats.Conn, job *partition.Job, cfg Config) (*worker, error) {
	cfg = cfg.withDefaults()
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if conn == nil || !job.Valid() {
		return nil, badConfig("Run needs a connection, and a job from connectors.NewJob")
	}
	js, err := cfg.jetStream(conn)
	if err != nil {
		return nil, err
	}
	w := &worker{js: js, job: job, cfg: cfg, log: job.Logger(), id: rand.Text(), batchSlots: make(chan struct{}, openBatches)}
	w.batchSize.Store(defaultBatchSize)
	w.board.Read, w.board.Repeat = w.notes, cfg.SessionTimeout/4 // a note expires like a heartbeat
	return w, nil
}

func (c Config) jetStream(conn *nats.Conn) (jetstream.JetStream, error) {
	if c.Domain != "" {
		return jetstream.NewWithDomain(conn, c.Domain, jetstream.WithDefaultTimeout(requestTimeout))
	}
	return jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
}

func (w *worker) beat() time.Duration { return runner.Heartbeat(w.cfg.SessionTimeout) }

func (w *worker) run(ctx context.Context) error {
	w.log.Info("worker started", "worker", w.id, "group", w.cfg.Group, "stream", w.cfg.Stream, "partitions", w.cfg.Partitions, "mode", w.job.Steps())
	w.reportDurability(ctx)
	crew, ctx := runner.NewCrew(ctx)
	var heart sync.WaitGroup
	heart.Go(func() { w.stayMember(ctx) })
	defer heart.Wait()
	crew.Start(upkeep, w.keepUp)

	for !w.js.Conn().IsClosed() {
		w.takeShare(ctx, crew)
		if !runner.Pause(ctx, w.beat()) {
			return crew.Close()
		}
	}
	if err := crew.Close(); err != nil {
		return err
	}
	return nats.ErrConnectionClosed
}

// stayMember publishes heartbeats until ctx ends. It then deletes the last one, so that the other workers take
// over at once.
func (w *worker) stayMember(ctx context.Context) {
	subject, lasting := w.cfg.workerSubject(w.id), context.WithoutCancel(ctx)
	for healthy := true; ; {
		// An answer that is slower than this is of no use, and delays the next heartbeat.
		attempt, cancel := context.WithTimeout(lasting, w.cfg.SessionTimeout/2)
		_, err := w.js.Publish(attempt, subject, nil)
		cancel()
		if err != nil && healthy {
			w.log.Warn("heartbeats are failing, so other workers may take over this worker's partitions", "error", err)
		}
		healthy = err == nil
		if !runner.Pause(ctx, w.beat()) {
			break
		}
	}
	if err := w.workers.Purge(lasting, jetstream.WithPurgeSubject(subject)); err != nil {
		w.log.Warn("could not leave the group, so the other workers will take over only after the session timeout", "error", err)
	}
}

// takeShare asks for the partitions that spread assigns to this worker, and releases the others. Workers may
// briefly disagree about the assignment, which is safe, since the server pins only one of them to each partition.
func (w *worker) takeShare(ctx context.Context, crew *runner.Crew) {
	info, err := w.subjects(ctx, w.cfg.workersStream(), w.cfg.workerSubject("*"))
	if err != nil {
		w.log.Debug("could not list the workers", "error", err)
		return
	}
	me, members := w.cfg.workerSubject(w.id), slices.Sorted(maps.Keys(info.State.Subjects))
	members = slices.DeleteFunc(members, func(subject string) bool { return strings.HasPrefix(subject, w.cfg.workerSubject(notePrefix)) })
	if !slices.Contains(members, me) {
		return // the list is out of date, or the others will take over
	}
	owners := spread(len(w.tasks), members)
	for p, owner := range owners {
		if owner == me {
			crew.Start(p, func(ctx context.Context) error { return w.contend(ctx, p) })
		}
	}
	crew.Stop(func(p int) bool { return p != upkeep && owners[p] != me })
}

// contend runs a partition whenever it holds its pin, until ctx ends.
func (w *worker) contend(ctx context.Context, p int) error {
	for backoff := new(runner.Backoff); ctx.Err() == nil; {
		pin, err := w.awaitPin(ctx, p)
		if err != nil {
			if backoff.Wait(ctx) {
				w.log.Warn("could not ask for the partition", "partition", p, "error", err)
			}
			continue
		}
		err = pin.hold(ctx, func(ctx context.Context) error {
			return runner.Run(ctx, w.job, w.partition(p, pin.confirm))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) partition(p int, confirm func(context.Context) error) runner.Claim {
	return runner.Claim{
		Task: w.tasks[p], Occupied: w.occupied, Source: w.sourceName(w.tasks[p]), Board: &w.board,
		Open: func(ctx context.Context) (runner.Lease, []byte, error) {
			// Opening fences the owner, which a stale worker should not disturb.
			if err := confirm(ctx); err != nil {
				return nil, nil, err
			}
			return w.open(ctx, p)
		},
	}
}

// source returns where a task reads.
func (w *worker) source(task partition.Task) (stream, subject string) {
	if task.Own {
		return w.cfg.outputStream(), w.cfg.ownSubject(task.Reads)
	}
	return w.cfg.Stream, w.cfg.inputSubject(task.Reads)
}

// sourceName is stored in checkpoints.
func (w *worker) sourceName(task partition.Task) string {
	stream, subject := w.source(task)
	return fmt.Sprintf("subject %s of stream %s, in %d partitions", subject, stream, w.cfg.Partitions)
}

// notes returns what the tasks have announced within the session timeout.
func (w *worker) notes(ctx context.Context) (map[int]string, error) {
	notes := map[int]string{}
	for _, task := range w.tasks {
		if task.Peers < 2 {
			continue
		}
		if note, err := w.workers.GetLastMsgForSubject(ctx, w.cfg.noteSubject(task.Number)); err == nil {
			notes[task.Number] = string(note.Data)
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, fmt.Errorf("stream %s: %w", w.cfg.workersStream(), err)
		}
	}
	return notes, nil
}

func (w *worker) occupied(ctx context.Context) (int, error) {
	info, err := w.subjects(ctx, w.cfg.Stream, w.cfg.Subject+".*")
	if err != nil {
		return 0, err
	}
	return len(info.State.Subjects), nil
}

// subjects returns a stream's info with the subjects that match a filter. It takes a handle of its own, since Info writes to that.
func (w *worker) subjects(ctx context.Context, name, filter string) (*jetstream.StreamInfo, error) {
	stream, err := w.lookUp(ctx, name)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", name, err)
	}
	return info, nil
}

type lease struct {
	*reader
	*ledger
}

// Seek also records the position, so that Announce deletes any packs that an earlier owner committed but did not
// delete.
func (l lease) Seek(ctx context.Context, at partition.Bookmark) (partition.Bookmark, error) {
	l.position = at.Next
	return l.reader.Seek(ctx, at)
}

// Commit checks the input's partitions first. Once keys have moved to a partition that no worker
// reads, the outputs may lack some of their events.
func (l lease) Commit(ctx context.Context, c runner.Commit) error {
	w := l.ledger.w
	input, err := w.lookUp(ctx, w.cfg.Stream)
	if err == nil {
		err = w.checkPartitions(ctx, input)
	}
	if err != nil {
		return err
	}
	return l.ledger.Commit(ctx, c)
}

func (w *worker) open(ctx context.Context, p int) (runner.Lease, []byte, error) {
	l := &ledger{w: w, task: w.tasks[p]}
	checkpoint, err := l.claim(ctx)
	return lease{w.newReader(w.tasks[p]), l}, checkpoint, err
}
