package tidemark

import (
	"context"
	"iter"

	"github.com/tidemark/tidemark/internal/live"
)

// Input is where a pipeline's events come from. The pipeline reads some
// thousands of events ahead at most, so an event must not share memory that
// its sender goes on to change.
type Input[E any] struct {
	open func(ctx context.Context, order live.Order[E]) live.Reader[E]
	// patient says that the sender can wait for its turn.
	patient bool
}

func inputOf[E any](patient bool, read func() live.Reader[E]) Input[E] {
	return Input[E]{func(context.Context, live.Order[E]) live.Reader[E] { return read() }, patient}
}

// FromChan reads a channel, until it is closed. A buffer of some thousands lets
// a busy pipeline work in batches, which shards need to be of use.
func FromChan[E any](events <-chan E) Input[E] {
	if events == nil {
		return Input[E]{}
	}
	return inputOf(false, func() live.Reader[E] { return live.ReadChan(events) })
}

// FromSeq reads an iterator, on a goroutine of its own. Every event that it
// yields is taken, even if yield returns false. A run that is stopped waits
// for the iterator to return, so one that blocks should watch the context.
func FromSeq[E any](events iter.Seq[E]) Input[E] {
	if events == nil {
		return Input[E]{}
	}
	return inputOf(true, func() live.Reader[E] { return live.ReadSeq(events) })
}

// FromSeq2 is [FromSeq] for an input that can fail, such as a decoder. Its first
// error ends the run, which delivers the results of the events before it and
// returns the error. The input is then cut short rather than complete, so the
// open windows stay open for another run.
func FromSeq2[E any](events iter.Seq2[E, error]) Input[E] {
	if events == nil {
		return Input[E]{}
	}
	return inputOf(true, func() live.Reader[E] { return live.ReadSeq2(events) })
}
