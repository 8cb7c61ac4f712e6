package slicer

import "github.com/tidemark/tidemark/internal/column"

// With many keys, most of the time goes on waiting for memory: for a key, then
// for its slices. The engine therefore takes keys in groups, and first reads
// what the whole group will need, so that the waits overlap.

const (
	// crowd is about how many keys fit the processor's second-level cache.
	crowd    = 2048
	warmSize = 64
)

type warming struct {
	ids    [warmSize]keyID
	hashes [warmSize]uint32
	slots  [2 * warmSize]column.Slot
}

func (e *engine) crowded() bool { return e.liveKeys() >= e.thresholds.crowd }

// warm loads some keys, and their first and last slices.
func (e *engine) warm(ids []keyID) {
	if !e.crowded() {
		return
	}
	slots := e.warming.slots[:2*len(ids)]
	for i, id := range ids {
		slots[2*i], slots[2*i+1] = e.keys[id].slices.Ends()
	}
	e.store.Warm(slots)
}

// warmLatest loads some keys, and their last slices.
func (e *engine) warmLatest(ids []keyID) {
	slots := e.warming.slots[:len(ids)]
	for i, id := range ids {
		_, slots[i] = e.keys[max(id, 0)].slices.Ends()
	}
	e.store.Warm(slots)
}
