package flow

import "github.com/tidemark/tidemark/internal/flow/internal/shard"

// These calls do nothing unless there are shards.

// Stop ends the shards' goroutines. Output that has not been drained waits for Start.
func (f *Flow[K, V, R, T]) Stop() {
	if f.shards != nil {
		f.shards.Stop()
	}
}

// Dispatch hands the shards the work so far. If they have enough, it emits the output of the oldest.
func (f *Flow[K, V, R, T]) Dispatch() {
	if f.shards != nil {
		f.shards.Dispatch()
		f.collect(shard.Depth - 1)
	}
}

// Drain emits the output of all that was dispatched.
func (f *Flow[K, V, R, T]) Drain() {
	if f.shards != nil {
		f.collect(0)
	}
}

func (f *Flow[K, V, R, T]) collect(leave int) {
	for f.shards.Pending() > leave && !f.shards.Behind() {
		f.tracker.Pause()
		f.shards.Collect()
		f.tracker.Resume()
	}
}
