// Package partition turns the messages of one partition of a broker into outputs
// and checkpoints. It does no I/O: the connectors run what the command, or a user
// through package connectors, describes here.
package partition

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Spec describes a job. Package connectors documents the settings.
type Spec[K comparable, V, R any] struct {
	Function  aggregate.Function[V, R]
	Operator  slicer.Config
	Watermark watermark.Config
	flow.Pacing

	// NewFormat is called for each lease of each partition.
	NewFormat func() (Format[K, V, R], error)

	// CloneKey is as in flow.Config.
	CloneKey func(K) K

	CommitEvery time.Duration
	Logger      *slog.Logger
	Clock       eventtime.Clock
}

// Format reads one partition's messages and writes its results. What it learns
// from the messages, such as the unit of their times, goes into the checkpoint.
type Format[K comparable, V, R any] interface {
	// Decode leaves the event's Tag alone. A message that is filtered is a heartbeat, at MinTime if it has no time.
	Decode(Message) (flow.Event[K, V, Message], error)
	Encode(slicer.Result[K, R]) (key, value []byte, err error)
	State() []byte
	Restore(state []byte) error
}

// Job is a checked [Spec], without its types.
type Job struct {
	newProcessor func(source string) (Processor, error)
	commitEvery  time.Duration
	log          *slog.Logger
	clock        eventtime.Clock
	meters       *Meters
}

// NewJob checks spec, down to whether its state can be saved.
func NewJob[K comparable, V, R any](spec Spec[K, V, R]) (*Job, error) {
	switch {
	case spec.CommitEvery < 0:
		return nil, fmt.Errorf("%w: the time between commits is negative", slicer.ErrConfig)
	case spec.Watermark.Strategy == watermark.Strategy{} && spec.Watermark.Idle == 0:
		return nil, fmt.Errorf("%w: a broker's input has no end, so without a watermark strategy no result would ever come", slicer.ErrConfig)
	}
	// A snapshot without keys would not show that they cannot be saved.
	var trialKey codec.Encoder
	codec.For[K]().Encode(&trialKey, new(K))
	if _, err := trialKey.Finish(); err != nil {
		return nil, err
	}
	j := &Job{
		commitEvery: cmp.Or(spec.CommitEvery, time.Second),
		log:         cmp.Or(spec.Logger, slog.Default()),
		clock:       cmp.Or(spec.Clock, eventtime.SystemClock()),
	}
	j.meters = newMeters(j.clock)
	j.newProcessor = func(source string) (Processor, error) { return newWindower(spec, source, j.clock.Now()) }
	trial, err := j.newProcessor("")
	if err == nil {
		_, err = trial.Checkpoint()
	}
	if err != nil {
		return nil, err
	}
	return j, nil
}

// Valid reports whether j came from [NewJob].
func (j *Job) Valid() bool { return j != nil && j.newProcessor != nil }

// Logger returns the job's logger.
func (j *Job) Logger() *slog.Logger { return j.log }

// Meters returns the job's metrics.
func (j *Job) Meters() *Meters { return j.meters }

// Clock returns the job's clock.
func (j *Job) Clock() eventtime.Clock { return j.clock }

// CommitEvery returns the time between a partition's commits.
func (j *Job) CommitEvery() time.Duration { return j.commitEvery }

// NewProcessor starts a partition from nothing. The source names the input and
// how it is divided, since a checkpoint's position means nothing in another.
func (j *Job) NewProcessor(source string) (Processor, error) { return j.newProcessor(source) }
