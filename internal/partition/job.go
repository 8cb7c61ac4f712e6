// Package partition turns the messages of one partition of a broker into outputs
// and checkpoints. It does no I/O: the connectors run what the command, or a user
// through package connectors, describes here.
//
// A job has up to three steps. Each has its own partitions, and sends packs to those of the next
// through a log of the group's own. Without a repartition the windows are the only step.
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

// Settings are those of a job that have no types. Package connectors documents them.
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

// Job is a checked [Plan], without its types.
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
	// idles says that the others go on without a quiet partition.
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

// From is as in Settings.
func (j *Job) From() eventtime.Time { return j.settings.From }

// Idles reports whether the results go on without a quiet partition.
func (j *Job) Idles() bool { return j.idles }

// LimitOutbox replaces [OutboxBytes], so that a test can fill an outbox with little input.
func (j *Job) LimitOutbox(bytes int) { j.outboxBytes = bytes }

// OwnPartitions returns how many partitions the group's own log has: one for each task that does not read the input.
func (j *Job) OwnPartitions() int { return len(j.Tasks(0)) }

// Task is one partition of one step.
type Task struct {
	// Number counts through all steps, so the input's partitions have their own numbers.
	Number int
	// Index counts within the step, and says where results and dead letters go.
	Index int
	// Own says that it reads the group's own log and not the input, and Reads which partition of that.
	Own   bool
	Reads int

	// Peers is how many tasks feed the next step together, this one included. It is 0 in the last step.
	Peers int

	step, feeders int
	// sightings is nil unless the job relies on the producers to keep each key in one partition.
	sightings         *sightings
	keyless, filtered bool
}

// Tasks returns all of them, by number, for one run of a worker on an input with so many partitions. It is for a job from [Job.ForGroup].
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

// Keyless reports whether they are right only if no other partition has any event.
func (t Task) Keyless() bool { return t.TrustsProducers() && t.keyless }

// MustBeAlone reports whether they are right only if no other partition has any message.
func (t Task) MustBeAlone() bool { return t.Keyless() && !t.filtered }
