package flow

import "github.com/tidemark/tidemark/internal/flow/internal/shard"

// These calls do nothing unless there are shards.

// Start starts the shards' goroutines.
func (f *Flow[K, V, R, T]) Start() {
	if f.shards != nil {
		f.shards.Start()
	}
}

// Stop ends them. Output that has not been drained is lost.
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
	for f.shards.Pending() > leave {
		f.tracker.Pause()
		f.shards.Collect()
		f.tracker.Resume()
	}
}
