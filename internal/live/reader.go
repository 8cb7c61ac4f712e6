package live

import (
	"time"
)

// batchSize is the most events that a reader hands over at once.
const batchSize = 4096

// Reader is a pipeline's input.
type Reader[E any] interface {
	// Take has the events that are ready added, as add would do it. It returns
	// their number, and whether the input ends with them.
	Take(add func([]E)) (n int, ended bool)
	// Wait returns when there may be something to take, or on done or a tick.
	// All that the pipeline has taken has had its effects by then.
	Wait(done <-chan struct{}, ticks <-chan time.Time)
	// Close is the last Take, of what was read from the source already. It may be
	// called twice. With a nil add, after a panic, it drops the events.
	Close(add func([]E)) (n int)
	// Err returns what cut the input short, once it has ended or is closed.
	// If that was a panic on another goroutine, it passes on the relay.Panic.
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
