package slicer

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// With many keys, most of the time would go on waiting for memory: for a key,
// then for its slices. The engine therefore takes keys in groups, and while it
// works on some, asks for the slices of the next and the keys of those after.

const (
	// crowd is about how many keys fit the processor's second-level cache.
	crowd     = 2048
	groupSize = 256
	warmStep  = 8
)

// warming is the working memory of one group.
type warming struct {
	ids    [groupSize]keyID
	hashes [groupSize]uint32
	slots  [2 * warmStep]column.Slot
}

func (e *engine) crowded() bool { return e.liveKeys() >= e.thresholds.crowd }

// warm precedes the work on key i of a group. The ids may include noKey.
func (e *engine) warm(ids []keyID, i int) {
	if i%warmStep == 0 && e.crowded() {
		e.warmAhead(ids[i:], i == 0)
	}
}

func (e *engine) warmAhead(ids []keyID, first bool) {
	step := func(n int) []keyID { return ids[min(n*warmStep, len(ids)):min((n+1)*warmStep, len(ids))] }
	if first {
		simd.Prefetch(e.keys, step(0))
		simd.Prefetch(e.keys, step(1))
		e.warmSlices(step(0))
	}
	simd.Prefetch(e.keys, step(2))
	e.warmSlices(step(1))
}

func (e *engine) warmSlices(ids []keyID) {
	slots := e.warming.slots[:0]
	for _, id := range ids {
		if id != noKey {
			first, last := e.keys[id].slices.Ends()
			slots = append(slots, first, last)
		}
	}
	e.store.Warm(slots)
}
