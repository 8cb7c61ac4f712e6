package live

import (
	"time"
)

// batchSize is the most events that a reader hands over at once.
const batchSize = 4096

// Reader is a pipeline's input.
type Reader[E any] interface {
	// Take passes the available events to add, or gives them to the flow itself. It returns their
	// number, and whether the input has ended. It does not block.
	Take(add func([]E)) (n int, ended bool)
	// Wait blocks until there may be events to take, done is closed, or a tick arrives. The
	// pipeline has delivered the results of all taken events before it calls Wait.
	Wait(done <-chan struct{}, ticks <-chan time.Time)
	// Close is a final Take of the events that were already read from the source. It may be called
	// twice. After a panic add is nil, and Close discards the events.
	Close(add func([]E)) (n int)
	// Err returns the input's error, once the input has ended or is closed. If the input panicked
	// on another goroutine, Err panics with the relay.Panic.
	Err() error
}

type chanReader[E any] struct {
	source <-chan E
	events []E
}

// ReadChan reads a channel, on the pipeline's own goroutine.
func ReadChan[E any](source <-chan E) Reader[E] { return &chanReader[E]{source: source} }

func (r *chanReader[E]) Take(add func([]E)) (n int, ended bool) {
	for more := true; more && len(r.events) < batchSize; {
		select {
		case e, ok := <-r.source:
			if more, ended = ok, !ok; ok {
				r.events = append(r.events, e)
			}
		default:
			more = false
		}
	}
	return r.Close(add), ended
}

func (r *chanReader[E]) Wait(done <-chan struct{}, ticks <-chan time.Time) {
	select {
	case e, ok := <-r.source:
		if ok {
			r.events = append(r.events, e)
		}
	case <-done:
	case <-ticks:
	}
}

func (r *chanReader[E]) Close(add func([]E)) int {
	events := r.events
	if r.events = events[:0]; add != nil {
		add(events)
	}
	return len(events)
}

func (r *chanReader[E]) Err() error { return nil }
