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
	Join                           *Join[E]
}

// Join is what a job of two streams has besides. The job's Watermark is that of the left one.
type Join[E any] struct {
	RightWatermark watermark.Config
	NamesSources   [2]bool
	// Side also reports whether the event only says that its stream has ended.
	Side func(E) (side flow.Side, ends bool)
}

func (j *Job[E]) check() error {
	if j.Shards < 1 || j.Shards > maxShards {
		return fmt.Errorf("%w: there are %d shards, and there must be from 1 to %d", slicer.ErrConfig, j.Shards, maxShards)
	}
	return j.CheckSources()
}

// CheckSources refuses the settings for sources that would have no effect.
func (j *Job[E]) CheckSources() error {
	if j.Source == nil && (len(j.Watermark.Sources) > 0 || j.Watermark.SourceIdle > 0 || j.IsLeave != nil) {
		return fmt.Errorf("%w: there are settings for sources, but no WithSource to tell an event's source", slicer.ErrConfig)
	}
	return nil
}

// onlyData reports whether all events are data, of one source.
func (j *Job[E]) onlyData() bool {
	return j.Source == nil && j.IsMarker == nil && j.IsHeartbeat == nil && j.Join == nil
}

func (j *Job[E]) classify(e E) (side flow.Side, role flow.Role) {
	var ends bool
	if j.Join != nil {
		if side, ends = j.Join.Side(e); ends {
			return side, flow.End
		}
	}
	return side, j.role(e)
}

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
