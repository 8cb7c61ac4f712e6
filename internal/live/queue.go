package live

import "github.com/tidemark/tidemark/internal/flow"

// queue holds pushed events until the pipeline takes them.
type queue[E any] interface {
	// Append leaves the queue as it was if it panics.
	Append(events []E)
	Len() int
	// Play adds the events to the flow, and empties the queue.
	Play()
}

// columnQueue has whoever pushes call the accessors, which is a third of the work of a simple job.
type columnQueue[E any, K comparable, V, R any] struct {
	feeder  *feeder[E, K, V, R]
	columns flow.Batch[K, V, E]
	events  []E // if they are needed beside the columns, or in their place
	size    int
}

func (f *feeder[E, K, V, R]) NewQueue() queue[E] { return &columnQueue[E, K, V, R]{feeder: f} }

func (q *columnQueue[E, K, V, R]) Len() int { return q.size }

func (q *columnQueue[E, K, V, R]) Append(events []E) {
	f := q.feeder
	if f.job.onlyData() {
		f.extend(&q.columns, q.size, events)
	}
	if q.size += len(events); !f.job.onlyData() || f.job.Dropped != nil || f.job.Punctuation != nil {
		q.events = append(q.events, events...)
	}
}

func (q *columnQueue[E, K, V, R]) Play() {
	f, c := q.feeder, &q.columns
	if !f.job.onlyData() {
		f.offer(q.events)
	}
	for lo := 0; lo < len(c.Times); lo += cached {
		hi := min(lo+cached, len(c.Times))
		f.events = q.events[min(lo, len(q.events)):]
		f.Step(&flow.Batch[K, V, E]{Keys: c.Keys[lo:hi], Times: c.Times[lo:hi], Values: c.Values[lo:hi], Tag: f.batch.Tag})
	}
	if q.size > 4*inboxSize { // after one huge push
		q.columns, q.events = flow.Batch[K, V, E]{}, nil
	}
	c.Times, q.events, q.size = c.Times[:0], q.events[:0], 0
}
