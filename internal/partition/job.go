// Package partition turns the messages of one partition of a broker into outputs
// and checkpoints. It does no I/O. The command and package connectors build a [Job],
// and the broker's connector feeds each of its [Processor] values.
//
// A job has up to three steps, and a task is one partition of one step. A task sends its output to the
// next step in packs, which are batches of encoded entries. They travel through the repartition log, a topic
// or set of subjects that belongs to the group. Without a repartition, the windows are the only step.
//
//	route    one for each partition of the input: decodes, and finds the watermark
//	windows  as many as asked for, each with a share of the keys
//	gather   one, for the later stages
package partition

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

const maxRepartition = 1000

// Settings are the settings of a job that do not depend on its type parameters. See connectors.Config for their
// meaning.
type Settings struct {
	Repartition                            int
	Keyed, PerPartition, AcceptLoss, Adopt bool
	// From is the broker's time at which a new group starts. 0 is the oldest message, and MaxTime the end.
	From eventtime.Time
	// Keyless says that all events have the same key, and Filtered that some messages may be left out.
	Keyless, Filtered bool
	CommitEvery       time.Duration
	Logger            *slog.Logger
	Clock             eventtime.Clock
}

func (s Settings) check() error {
	var fault string
	switch {
	case s.CommitEvery < 0:
		fault = "the time between commits is negative"
	case s.Repartition < 0 || s.Repartition > maxRepartition:
		fault = fmt.Sprintf("a repartition has 1 to %d partitions", maxRepartition)
	case s.Repartition > 0 && s.PerPartition:
		fault = "a repartition brings each key's events together, so its results cannot be per partition"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fault)
}

// Job is a validated [Plan], with its type parameters erased.
type Job struct {
	settings Settings
	traits
	// steps start with the router, which a job without a repartition skips.
	steps       []step
	meters      *Meters
	outboxBytes int
}

// traits are what a job's plan implies for its partitions.
type traits struct {
	// unroutable says why the job cannot have a repartition, and gathered that it must have one.
	unroutable error
	gathered   bool
	// idles says that the job has an idle timeout, so a quiet partition does not hold back the results.
	idles bool
}

// step gives a new processor its engine and its state.
type step func(*Processor) error

// newJob checks the steps, down to whether their state can be saved.
func newJob(s Settings, t traits, steps []step) (*Job, error) {
	s.CommitEvery, s.Logger, s.Clock = cmp.Or(s.CommitEvery, time.Second), cmp.Or(s.Logger, slog.Default()), cmp.Or(s.Clock, eventtime.SystemClock())
	j := &Job{settings: s, traits: t, steps: steps, meters: newMeters(s.Clock), outboxBytes: OutboxBytes}
	alone, err := j.ForGroup(1, Mode{})
	if err != nil {
		return nil, err
	}
	for _, task := range alone.Tasks(1) {
		if task.Index > 0 {
			continue
		}
		trial, err := alone.NewProcessor(task, "", 0)
		if err == nil {
			trial.used = true
			_, _, err = trial.Checkpoint()
		}
		if err != nil {
			return nil, err
		}
	}
	return j, nil
}

// Valid reports whether j came from [Plan.Job].
func (j *Job) Valid() bool { return j != nil && j.steps != nil }

// Logger returns the job's logger.
func (j *Job) Logger() *slog.Logger { return j.settings.Logger }

// Meters returns the job's metrics.
func (j *Job) Meters() *Meters { return j.meters }

// Clock returns the job's clock.
func (j *Job) Clock() eventtime.Clock { return j.settings.Clock }

// CommitEvery returns the time between a partition's commits.
func (j *Job) CommitEvery() time.Duration { return j.settings.CommitEvery }

// AcceptsLoss reports whether the job goes on without input that was deleted unread.
func (j *Job) AcceptsLoss() bool { return j.settings.AcceptLoss }

// From returns the broker timestamp at which a new group starts.
func (j *Job) From() eventtime.Time { return j.settings.From }

// Idles reports whether the results go on without a quiet partition.
func (j *Job) Idles() bool { return j.idles }

// LimitOutbox replaces [OutboxBytes], so that a test can fill an outbox with little input.
func (j *Job) LimitOutbox(bytes int) { j.outboxBytes = bytes }

// OwnPartitions returns the number of partitions in the repartition log: one for each task that does not read the
// input.
func (j *Job) OwnPartitions() int { return len(j.Tasks(0)) }

// Task is one partition of one step.
type Task struct {
	// Number identifies the task among all steps. The tasks that read the input come first, so their numbers are
	// those of their partitions.
	Number int
	// Index counts within the step, and says where results and dead letters go.
	Index int
	// Own says that the task reads the repartition log, and not the input. Reads is the partition that it reads.
	Own   bool
	Reads int

	// Peers is how many tasks feed the next step together, this one included. It is 0 in the last step.
	Peers int

	step, feeders int
	// sightings is nil unless the job relies on the producers to keep each key in one partition.
	sightings         *sightings
	keyless, filtered bool
}

// Tasks returns the job's tasks, in order of Number, for an input with that many partitions. The job must come
// from [Job.ForGroup]. Call it once for each run of a worker, since the tasks share state.
func (j *Job) Tasks(inputs int) (tasks []Task) {
	var seen *sightings
	if s := j.settings; inputs > 1 && s.Repartition == 0 && !s.PerPartition {
		seen = newSightings()
	}
	feeders, steps := 0, len(j.runningSteps())
	for step, width := range []int{inputs, j.settings.Repartition, 1}[:steps] {
		for i := range width {
			t := Task{Number: len(tasks), Index: i, Own: step > 0, Reads: len(tasks), step: step, feeders: feeders, sightings: seen, keyless: j.settings.Keyless, filtered: j.settings.Filtered}
			if t.Own {
				t.Reads -= inputs
			}
			if step < steps-1 {
				t.Peers = width
			}
			tasks = append(tasks, t)
		}
		feeders = width
	}
	return tasks
}

// TrustsProducers reports whether the results are right only if no other partition has a key of this one's.
func (t Task) TrustsProducers() bool { return t.sightings != nil }

// Keyless reports whether the task's results are right only if no other partition has any event.
func (t Task) Keyless() bool { return t.TrustsProducers() && t.keyless }

// MustBeAlone reports whether the task's results are right only if no other partition has any message. With a
// filter, other partitions may hold messages that are left out.
func (t Task) MustBeAlone() bool { return t.Keyless() && !t.filtered }
