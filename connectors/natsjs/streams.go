package natsjs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tidemark/tidemark/connectors/internal/runner"
)

// heartbeatBytes limits the heartbeat stream when Config.MaxBytes is set, since some accounts require a limit on
// every stream. It is enough for thousands of workers.
const heartbeatBytes = 1 << 20

// prepare finds or creates the three streams, and completes the configuration
// from them. It waits for a cluster that has no leader yet.
func (w *worker) prepare(ctx context.Context) error {
	for _, step := range []func(context.Context) error{w.prepareInput, w.checkOutputKept, w.prepareOutput, w.prepareGroup, w.prepareWorkers} {
		var backoff runner.Backoff
		for {
			err := step(ctx) // each request has its own timeout
			if err == nil {
				break
			}
			if !passing(err) || !backoff.Wait(ctx) {
				return err
			}
			w.log.Warn("waiting for JetStream", "error", err)
		}
	}
	return nil
}

// passing reports whether err is temporary: one that a leader election, or another worker starting at the same
// moment, can cause.
func passing(err error) bool {
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		return false
	}
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.Code == http.StatusServiceUnavailable ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) ||
		errors.Is(err, nats.ErrDisconnected) || errors.Is(err, jetstream.ErrStreamNotFound) ||
		errors.Is(err, errNoLeader) || errors.Is(err, runner.ErrFenced)
}

func (w *worker) findOrCreate(ctx context.Context, cfg jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := w.js.Stream(ctx, cfg.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if stream, err = w.js.CreateStream(ctx, cfg); err == nil {
			w.log.Info("stream created", "stream", cfg.Name, "subjects", cfg.Subjects, "replicas", cfg.Replicas)
		} else if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			stream, err = w.js.Stream(ctx, cfg.Name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", cfg.Name, err)
	}
	return stream, nil
}

func (w *worker) prepareInput(ctx context.Context) error {
	c := &w.cfg
	all := c.Subject + ".*"
	if c.Stream == "" {
		name, err := w.js.StreamNameBySubject(ctx, all)
		switch {
		case errors.Is(err, nats.ErrNoResponders):
			return jetstream.ErrJetStreamNotEnabled
		case err != nil && !errors.Is(err, jetstream.ErrStreamNotFound):
			return fmt.Errorf("looking for the stream of %s: %w", all, err)
		}
		c.Stream = cmp.Or(name, strings.ToUpper(strings.ReplaceAll(c.Subject, ".", "_")))
	}
	stream, err := w.findOrCreate(ctx, jetstream.StreamConfig{
		Name: c.Stream, Subjects: []string{all}, Replicas: max(c.Replicas, 1), MaxBytes: c.MaxBytes,
		SubjectTransform: &jetstream.SubjectTransformConfig{
			Source:      all,
			Destination: fmt.Sprintf("%s.{{partition(%d,1)}}", c.Subject, cmp.Or(c.Partitions, defaultPartitions)),
		},
	})
	if err != nil {
		return err
	}
	found := stream.CachedInfo().Config
	c.Replicas = cmp.Or(c.Replicas, found.Replicas)
	if found.Retention != jetstream.LimitsPolicy {
		return badConfig("stream %s forgets a message once it is read, so a worker could not read it again after a failure: it needs the retention policy limits", c.Stream)
	}
	if err := w.checkThinning(found); err != nil {
		return err
	}
	if err := w.countPartitions(found.SubjectTransform); err != nil {
		return err
	}
	return w.checkLastSubject(ctx, stream)
}

// checkThinning refuses an input that may delete messages while it keeps older ones, since a consumer skips such
// gaps silently.
func (w *worker) checkThinning(input jetstream.StreamConfig) error {
	var cause, remedy string
	switch {
	case w.job.AcceptsLoss():
		return nil
	case thinsSubjects(input):
		cause, remedy = fmt.Sprintf("keeps only the last %d messages of each subject", input.MaxMsgsPerSubject), "remove its max_msgs_per_subject"
	case input.AllowMsgTTL:
		cause, remedy = "lets each message have its own time to live", "read a stream without allow_msg_ttl"
	case input.AllowRollup:
		cause, remedy = "lets a message replace all earlier ones", "turn off its allow_rollup_hdrs"
	default:
		return nil
	}
	return runner.Thinned(fmt.Sprintf("stream %s %s", input.Name, cause), remedy)
}

func thinsSubjects(c jetstream.StreamConfig) bool {
	return c.MaxMsgsPerSubject > 0 && !c.DiscardNewPerSubject
}

var partitioning = regexp.MustCompile(`^\{\{\s*[pP]artition\s*\(\s*(\d+)[^}]*\}\}$`)

// partitionsOf returns how many partitions a subject transform makes, or 0 if it makes none.
func (c Config) partitionsOf(transform *jetstream.SubjectTransformConfig) int {
	if transform == nil {
		return 0
	}
	match := partitioning.FindStringSubmatch(strings.TrimPrefix(transform.Destination, c.Subject+"."))
	if match == nil {
		return 0
	}
	n, _ := strconv.Atoi(match[1]) // it is all digits, and an overflow gives the largest int
	return n
}

// countPartitions takes the number of partitions from the input's subject transform, if it has one.
func (w *worker) countPartitions(transform *jetstream.SubjectTransformConfig) error {
	c := &w.cfg
	n := c.partitionsOf(transform)
	switch {
	case n == 0 && c.Partitions == 0:
		return badConfig("stream %s has no subject transform to %s.{{partition(N,1)}}: add one, or give the number of partitions and publish on %[2]s.0, %[2]s.1 and so on",
			c.Stream, c.Subject)
	case n > maxPartitions:
		return badConfig("stream %s has %d partitions, and a worker can read at most %d", c.Stream, n, maxPartitions)
	case n > 0 && cmp.Or(c.Partitions, n) != n:
		return badConfig("stream %s has %d partitions, but --partitions (in Go, Config.Partitions) is %d; leave that setting out", c.Stream, n, c.Partitions)
	}
	c.Partitions, w.transformed = cmp.Or(n, c.Partitions), n > 0
	return nil
}

// checkPartitions returns a fatal error if the input no longer has the partitions that the worker reads.
func (w *worker) checkPartitions(ctx context.Context, input jetstream.Stream) error {
	const remedy = "keys have moved, so start a new group"
	c := &w.cfg
	switch n := c.partitionsOf(input.CachedInfo().Config.SubjectTransform); {
	case n == c.Partitions:
		return nil
	case n > 0:
		return badConfig("stream %s has changed from %d to %d partitions: %s", c.Stream, c.Partitions, n, remedy)
	case w.transformed:
		return badConfig("stream %s no longer has its subject transform into %d partitions: %s", c.Stream, c.Partitions, remedy)
	}
	// The producers choose the partitions, so only a stored message shows a new one.
	info, err := input.Info(ctx, jetstream.WithSubjectFilter(c.Subject+".*"))
	if err != nil {
		return fmt.Errorf("stream %s: %w", c.Stream, err)
	}
	for subject := range info.State.Subjects {
		if p, err := strconv.Atoi(strings.TrimPrefix(subject, c.Subject+".")); err == nil && p >= c.Partitions {
			return badConfig("stream %s holds messages on %s, which is beyond the group's %d partitions: %s with more partitions", c.Stream, subject, c.Partitions, remedy)
		}
	}
	return nil
}

// checkLastSubject catches a stream whose messages no partition would read.
func (w *worker) checkLastSubject(ctx context.Context, stream jetstream.Stream) error {
	c := w.cfg
	last, err := stream.GetLastMsgForSubject(ctx, c.Subject+".>")
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("stream %s: %w", c.Stream, err)
	}
	for p := range c.Partitions {
		if last.Subject == c.inputSubject(p) {
			return nil
		}
	}
	return badConfig("stream %s holds a message on %q, but its partitions are %s to %s",
		c.Stream, last.Subject, c.inputSubject(0), c.inputSubject(c.Partitions-1))
}

func (w *worker) prepareOutput(ctx context.Context) (err error) {
	// The repartition's subjects are included even if the job has none, so that workers need not add them later.
	// If two add a subject at once, nats-server 2.15 subscribes to it twice, and refuses every batch that uses it.
	subjects := append(w.cfg.outputSubjects(), w.cfg.ownSubjects())
	w.output, err = w.findOrCreate(ctx, jetstream.StreamConfig{
		Name: w.cfg.outputStream(), Subjects: subjects, Replicas: w.cfg.Replicas,
		AllowAtomicPublish: true, AllowMsgTTL: true, Discard: jetstream.DiscardNew, MaxBytes: w.cfg.MaxBytes,
	})
	if err != nil {
		return err
	}
	found := w.output.CachedInfo().Config
	if err := w.secureOutput(ctx, w.output); err != nil {
		return err
	}
	w.maxOutput = int(w.js.Conn().MaxPayload())
	if found.MaxMsgSize > 0 {
		w.maxOutput = min(w.maxOutput, int(found.MaxMsgSize))
	}
	if w.maxOutput -= runner.HeaderRoom; w.maxOutput < runner.HeaderRoom {
		return badConfig("stream %s must take messages of %d bytes", found.Name, 2*runner.HeaderRoom)
	}
	return nil
}

// outputFault names a setting that would refuse a commit or lose a checkpoint.
func (w *worker) outputFault(found jetstream.StreamConfig) string {
	subjects := w.cfg.outputSubjects()
	switch {
	case slices.ContainsFunc(subjects, func(s string) bool { return !slices.Contains(found.Subjects, s) }):
		return fmt.Sprintf("has the subjects %v, and needs %v", found.Subjects, subjects)
	case !found.AllowAtomicPublish || !found.AllowMsgTTL:
		return "must allow atomic batches and per-message TTLs, which need nats-server 2.12"
	case found.Retention != jetstream.LimitsPolicy || found.DenyPurge:
		return "needs the retention policy limits, and must allow purges"
	case found.MaxMsgsPerSubject > 0 || found.Discard == jetstream.DiscardOld && max(found.MaxMsgs, found.MaxBytes) > 0:
		return "has a limit that would delete checkpoints: discard new messages instead, or have the workers delete old results with --max-age (in Go, Config.MaxAge)"
	}
	return ""
}

// prepareWorkers makes the stream in which a worker's heartbeat lives for one
// session timeout.
func (w *worker) prepareWorkers(ctx context.Context) (err error) {
	w.workers, err = w.findOrCreate(ctx, jetstream.StreamConfig{
		Name: w.cfg.workersStream(), Subjects: []string{w.cfg.workerSubject("*")}, Replicas: w.cfg.Replicas,
		MaxMsgsPerSubject: 1, MaxAge: w.cfg.SessionTimeout, MaxBytes: min(w.cfg.MaxBytes, heartbeatBytes),
	})
	if err != nil {
		return err
	}
	if found := w.workers.CachedInfo().Config; found.MaxAge != w.cfg.SessionTimeout {
		found.MaxAge, found.Duplicates = w.cfg.SessionTimeout, 0
		if _, err := w.js.UpdateStream(ctx, found); err != nil {
			return fmt.Errorf("stream %s: %w", found.Name, err)
		}
	}
	return nil
}
