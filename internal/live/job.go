package live

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

const maxShards = 256

// Job is all that a pipeline is made of, but for the key and the value.
type Job[E any] struct {
	Operator  slicer.Config
	Watermark watermark.Config
	flow.Pacing
	Shards int
	Clock  eventtime.Clock

	Time func(E) eventtime.Time
	// The rest is optional.
	Punctuation                    func(E) eventtime.Time
	Source                         func(E) string
	IsMarker, IsHeartbeat, IsLeave func(E) bool
	OnAdvance                      func(eventtime.Time) error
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

// onlyData reports whether all events are data, of one source.
func (j *Job[E]) onlyData() bool { return j.Source == nil && j.IsMarker == nil && j.IsHeartbeat == nil }

func (j *Job[E]) role(e E) flow.Role {
	switch {
	case j.IsLeave != nil && j.IsLeave(e):
		return flow.Leave
	case j.IsHeartbeat != nil && j.IsHeartbeat(e):
		return flow.Heartbeat
	case j.IsMarker != nil && j.IsMarker(e):
		return flow.Marker
	}
	return flow.Data
}
