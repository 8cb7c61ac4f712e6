package live

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
)

const maxShards = 256

// Job has the settings of a pipeline that do not depend on its key and value types.
type Job[E any] struct {
	Operator slicer.Config
	// Streams has one element, or two for a join.
	Streams []flow.Stream[E]
	flow.Pacing
	Shards int
	// These two are as in flow.Config.
	Zoned, AnswersOnly bool
	Time               func(E) eventtime.Time

	// The rest is optional. Dropped reports whether it handled the event. If not, the event is
	// logged.
	Clock      eventtime.Clock
	OnAdvance  func(eventtime.Time) error
	Dropped    func(E, slicer.Outcome, error) (handled bool)
	Duplicated func(E)
}

// reports returns whether the job has a handler that needs the original events.
func (j *Job[E]) reports() bool { return j.Dropped != nil || j.Duplicated != nil }

func (j *Job[E]) check() error {
	if j.Shards < 1 || j.Shards > maxShards {
		return fmt.Errorf("%w: there are %d shards, but there must be from 1 to %d", slicer.ErrConfig, j.Shards, maxShards)
	}
	return nil
}

func (j *Job[E]) clock() eventtime.Clock {
	if j.Clock == nil {
		return eventtime.SystemClock()
	}
	return j.Clock
}
