package live

import (
	"iter"
	"sync"
	"time"
)

// batchSize is the most events that a reader hands over at once.
const batchSize = 4096

// Reader is a pipeline's input.
type Reader[E any] interface {
	// Take returns the events that are ready, and whether the input ends with
	// them. They are valid until the next call.
	Take() (events []E, ended bool)
	// Wait returns when there may be something to take, or on done or a tick.
	// All that the pipeline has taken has had its effects by then.
	Wait(done <-chan struct{}, ticks <-chan time.Time)
	// Close returns what was read from the source, but not taken. It may be
	// called twice.
	Close() []E
	// Err returns what cut the input short, once it has ended or is closed.
	Err() error
}

type chanReader[E any] struct {
	source <-chan E
	events []E
	taken  bool // events are those of the last Take, not of a Wait
}

// ReadChan reads a channel, on the pipeline's own goroutine.
func ReadChan[E any](source <-chan E) Reader[E] { return &chanReader[E]{source: source} }

func (r *chanReader[E]) untaken() []E {
	if r.taken {
		r.events, r.taken = r.events[:0], false
	}
	return r.events
}

func (r *chanReader[E]) Take() (events []E, ended bool) {
	r.events = r.untaken()
	r.taken = true
	for len(r.events) < batchSize {
		select {
		case e, ok := <-r.source:
			if !ok {
				return r.events, true
			}
			r.events = append(r.events, e)
		default:
			return r.events, false
		}
	}
	return r.events, false
}

func (r *chanReader[E]) Wait(done <-chan struct{}, ticks <-chan time.Time) {
	select {
	case e, ok := <-r.source:
		if ok {
			r.events = append(r.untaken(), e)
		}
	case <-done:
	case <-ticks:
	}
}

func (r *chanReader[E]) Close() []E { return r.untaken() }
func (r *chanReader[E]) Err() error { return nil }

// seqReader runs an iterator on a goroutine of its own, since the clock must
// be heard while the iterator blocks. The two sides swap buffers.
type seqReader[E any] struct {
	lock    sync.Mutex
	filling []E
	ended   bool
	closed  bool
	room    sync.Cond

	ready   chan struct{}
	taken   []E
	running sync.WaitGroup
	err     error // set before ended
}

// ReadSeq starts to read an iterator.
func ReadSeq[E any](source iter.Seq[E]) Reader[E] {
	return startReader(func(put func(E) bool) error {
		source(put)
		return nil
	})
}

// ReadSeq2 starts to read an iterator, up to its first error.
func ReadSeq2[E any](source iter.Seq2[E, error]) Reader[E] {
	return startReader(func(put func(E) bool) (first error) {
		source(func(e E, err error) bool {
			if first == nil {
				first = err
			}
			return first == nil && put(e)
		})
		return first
	})
}

func startReader[E any](read func(put func(E) bool) error) Reader[E] {
	r := &seqReader[E]{ready: make(chan struct{}, 1)}
	r.room.L = &r.lock
	r.running.Go(func() {
		defer r.end()
		r.err = read(r.put)
	})
	return r
}

func (r *seqReader[E]) put(e E) (more bool) {
	r.lock.Lock()
	r.filling = append(r.filling, e)
	if len(r.filling) == 1 {
		r.signal()
	}
	for len(r.filling) >= batchSize && !r.closed {
		r.room.Wait()
	}
	more = !r.closed
	r.lock.Unlock()
	return more
}

func (r *seqReader[E]) end() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.ended = true
	r.signal()
}

func (r *seqReader[E]) signal() {
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

func (r *seqReader[E]) Take() (events []E, ended bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.taken, r.filling = r.filling, r.taken[:0]
	r.room.Signal()
	return r.taken, r.ended
}

func (r *seqReader[E]) Wait(done <-chan struct{}, ticks <-chan time.Time) {
	select {
	case <-r.ready:
	case <-done:
	case <-ticks:
	}
}

func (r *seqReader[E]) Close() []E {
	r.lock.Lock()
	r.closed = true
	r.room.Signal()
	r.lock.Unlock()
	r.running.Wait()
	return r.filling
}

func (r *seqReader[E]) Err() error { return r.err }
