package flow

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// These calls need a flow that is not Behind, and shards that are drained.

// Peek returns the present value of a key's unexpired sessions and fixed windows.
func (f *Flow[K, V, R, T]) Peek(key K) (open []slicer.Result[K, R], err error) {
	err = f.drivers[f.target.ShardOf(key)].Peek(key, func(r slicer.Result[K, R]) { open = append(open, r) })
	return open, err
}

// Query is the operator's.
func (f *Flow[K, V, R, T]) Query(key K, span eventtime.Interval) (R, eventtime.Interval, error) {
	return f.operators[f.target.ShardOf(key)].Query(key, span)
}

// Since returns the earliest start of a definition's windows if it came with Adopt, or else MinTime.
func (f *Flow[K, V, R, T]) Since(index int) eventtime.Time { return f.drivers[0].Since(index) }
