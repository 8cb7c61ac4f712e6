package tidemark

import (
	"context"
	"iter"

	"github.com/tidemark/tidemark/internal/live"
)

// Input is a stream of events for a pipeline. Make one with [FromChan], [FromSeq], [FromSeq2] or
// [FromBoth].
//
// The pipeline may read a few thousand events ahead of those that it has processed. So do not
// change memory that an event refers to after you have sent it.
type Input[E any] struct {
	open func(ctx context.Context, order live.Order[E]) live.Reader[E]
	// patient is true for an iterator, which FromBoth may leave unread while it reads the other
	// input.
	patient bool
}

func inputOf[E any](patient bool, read func() live.Reader[E]) Input[E] {
	return Input[E]{func(context.Context, live.Order[E]) live.Reader[E] { return read() }, patient}
}

// FromChan reads a channel until it is closed. Give the channel a buffer of a few thousand events:
// a busy pipeline can then work in batches, and shards only help if it does.
func FromChan[E any](events <-chan E) Input[E] {
	if events == nil {
		return Input[E]{}
	}
	return inputOf(false, func() live.Reader[E] { return live.ReadChan(events) })
}

// FromSeq reads an iterator, which runs on its own goroutine. The pipeline takes every event that
// is yielded, including the one for which yield returns false.
//
// When a run is stopped, it waits for the iterator to return. So an iterator that can block should
// also watch the run's context.
func FromSeq[E any](events iter.Seq[E]) Input[E] {
	if events == nil {
		return Input[E]{}
	}
	return inputOf(true, func() live.Reader[E] { return live.ReadSeq(events) })
}

// FromSeq2 is [FromSeq] for an iterator that can fail, such as a decoder. On the first error, the
// run delivers the results of the earlier events and returns that error. An error does not count as
// the end of the input, so open windows stay open for another run.
func FromSeq2[E any](events iter.Seq2[E, error]) Input[E] {
	if events == nil {
		return Input[E]{}
	}
	return inputOf(true, func() live.Reader[E] { return live.ReadSeq2(events) })
}
