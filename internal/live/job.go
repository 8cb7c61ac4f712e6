package live

import (
	"fmt"
	"io"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/shard"
	"github.com/tidemark/tidemark/internal/stream"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

const maxShards = 256

// Job is all that a pipeline is made of, but for the key and the value.
type Job[E any] struct {
	Operator  slicer.Config
	Watermark watermark.Config
	Early     time.Duration
	Shards    int
	Clock     eventtime.Clock

	Time func(E) eventtime.Time
	// The rest is optional.
	Punctuation                    func(E) eventtime.Time
	Source                         func(E) string
	IsMarker, IsHeartbeat, IsLeave func(E) bool
	Dropped                        func(E, slicer.Outcome, error)
}

func (j *Job[E]) check() error {
	var fault string
	switch {
	case j.Shards < 1 || j.Shards > maxShards:
		fault = fmt.Sprintf("there are %d shards, and there must be from 1 to %d", j.Shards, maxShards)
	case j.Source == nil && (len(j.Watermark.Sources) > 0 || j.Watermark.SourceIdle > 0 || j.IsLeave != nil):
		fault = "there are settings for sources, but no WithSource to tell an event's source"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fault)
}

func (j *Job[E]) role(e E) stream.Role {
	switch {
	case j.IsLeave != nil && j.IsLeave(e):
		return stream.Leave
	case j.IsHeartbeat != nil && j.IsHeartbeat(e):
		return stream.Heartbeat
	case j.IsMarker != nil && j.IsMarker(e):
		return stream.Marker
	}
	return stream.Data
}

// engine is a pipeline's state, without the type of its values.
type engine[E any, K comparable, R any] struct {
	control
	add    func([]E)
	shards shards[E, K, R] // nil if there is only one
}

// control is the part of a *stream.Stream that does not take events.
type control interface {
	Advance(eventtime.Time)
	Flush()
	Poll()
	PollEvery() time.Duration
	RestartEarly()
	Pause()
	Resume()
	Stats() slicer.Stats
	Snapshot(io.Writer) error
	Restore(io.Reader) error
}

// shards is the part of a *shard.Group that does not take events.
type shards[E any, K comparable, R any] interface {
	Start()
	Stop()
	Dispatch()
	Pending() int
	Collect(func(slicer.Result[K, R]), func(E, slicer.Outcome, error))
}

func newEngine[E any, K comparable, V, R any](
	job Job[E], key func(E) K, value func(E) V, fn aggregate.Function[V, R], emit func(slicer.Result[K, R]),
) (en engine[E, K, R], err error) {
	cfg := stream.Config[K, V, R, E]{Watermark: job.Watermark, Early: job.Early, Clock: job.Clock, Emit: emit, Punctuation: job.Punctuation}
	var op stream.Operator[K, V, R]
	if job.Shards == 1 {
		op, err = slicer.New[K](fn, job.Operator)
		if job.Dropped != nil {
			cfg.Missed = func(e stream.Event[K, V, E], outcome slicer.Outcome, err error) { job.Dropped(e.Tag, outcome, err) }
		}
	} else {
		var group *shard.Group[K, V, R, E]
		group, err = shard.New[K, V, R, E](job.Shards, fn, job.Operator)
		op, en.shards = group, group
		if job.Dropped != nil {
			cfg.Taken = func(e stream.Event[K, V, E], _ slicer.Outcome, _ error) { group.Tag(e.Tag) }
			cfg.Missed = func(e stream.Event[K, V, E], _ slicer.Outcome, err error) { group.Refuse(e.Tag, err) }
		}
	}
	if err != nil {
		return en, err
	}
	s, err := stream.New(op, cfg)
	en.control, en.add = s, func(events []E) { feed(s, &job, key, value, events) }
	return en, err
}

func feed[E any, K comparable, V, R any](s *stream.Stream[K, V, R, E], job *Job[E], key func(E) K, value func(E) V, events []E) {
	for _, e := range events {
		next := stream.Event[K, V, E]{Tag: e, Role: job.role(e)}
		if job.Source != nil {
			next.Source = job.Source(e)
		}
		switch next.Role {
		case stream.Data:
			next.Time, next.Key, next.Value = job.Time(e), key(e), value(e)
		case stream.Marker:
			next.Time, next.Key = job.Time(e), key(e)
		case stream.Heartbeat:
			next.Time = job.Time(e)
		}
		s.Add(&next)
	}
}
