package live

import (
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/tidemark/tidemark/internal/base/relay"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// ringSize is how many events an iterator may be ahead of the pipeline.
const ringSize = 2 * batchSize

// seqReader runs an iterator on its own goroutine, because the pipeline must keep handling clock
// ticks while the iterator blocks.
//
// It cannot collect batches, since an event must reach the pipeline even if no other follows. So
// each event goes into a ring buffer, and an atomic counter publishes it. Neither side takes a
// lock, and each signals the other only if that is asleep.
type seqReader[E any] struct {
	ring        *[ringSize]E
	ready, room chan struct{}
	running     sync.WaitGroup
	extra       []E          // yielded to a full ring after Close
	err         error        // set before ended
	panicked    *relay.Panic // likewise
	_           cpu.CacheLinePad

	written atomic.Uint64
	limit   uint64 // used by the iterator only: how far it may write, when it last checked
	_       cpu.CacheLinePad

	starved, blocked atomic.Bool // the pipeline waits for events; the iterator, for room
	ended, closed    atomic.Bool
	_                cpu.CacheLinePad

	freed atomic.Uint64
	taken uint64 // used by the pipeline only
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
	r := &seqReader[E]{ring: new([ringSize]E), ready: make(chan struct{}, 1), room: make(chan struct{}, 1), limit: ringSize}
	put := func(e E) bool {
		at := r.written.Load()
		if at == r.limit {
			r.extra = append(r.extra, e)
			return false
		}
		const stride = 16
		if r.ring[at%ringSize] = e; at%stride == 0 && at+3*stride <= r.limit {
			simd.Claim(r.ring[(at+2*stride)%ringSize:][:stride]) // prefetch, or the store would wait for the other core's cache
		}
		if r.written.Store(at + 1); r.starved.Load() || at+1 == r.limit {
			r.attend()
		}
		return !r.closed.Load()
	}
	r.running.Go(func() {
		defer signal(r.ready)
		defer r.ended.Store(true)
		relay.Catch(func() { r.err = read(put) }, func(caught *relay.Panic) { r.panicked = caught })
	})
	return r
}

// attend wakes the pipeline if it is waiting, and then blocks while the ring is full.
func (r *seqReader[E]) attend() {
	if r.starved.Swap(false) {
		signal(r.ready)
	}
	for r.written.Load() == r.limit && !r.closed.Load() {
		r.blocked.Store(true)
		if r.limit = r.freed.Load() + ringSize; r.written.Load() == r.limit {
			<-r.room
		}
		r.blocked.Store(false)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (r *seqReader[E]) Take(add func([]E)) (n int, ended bool) {
	ended = r.ended.Load()
	written := r.written.Load()
	// Wake a blocked iterator only when half the ring is free, not after each batch.
	if r.freed.Store(r.taken); r.blocked.Load() && written-r.taken <= ringSize/2 {
		signal(r.room)
	}
	events := r.next(min(written, r.taken+batchSize/2))
	add(events)
	return len(events), ended && r.taken == written
}

// next takes the events up to a position, or to the end of the ring.
func (r *seqReader[E]) next(upTo uint64) []E {
	from := r.taken % ringSize
	n := min(upTo-r.taken, ringSize-from)
	r.taken += n
	return r.ring[from : from+n]
}

func (r *seqReader[E]) Wait(done <-chan struct{}, ticks <-chan time.Time) {
	r.starved.Store(true)
	defer r.starved.Store(false)
	if r.written.Load() == r.taken {
		select {
		case <-r.ready:
		case <-done:
		case <-ticks:
		}
	}
}

func (r *seqReader[E]) Close(add func([]E)) int {
	r.closed.Store(true)
	signal(r.room)
	r.running.Wait()
	var rest []E
	for written := r.written.Load(); r.taken < written; {
		rest = append(rest, r.next(written)...)
	}
	if rest, r.extra = append(rest, r.extra...), nil; add != nil {
		add(rest)
	}
	return len(rest)
}

func (r *seqReader[E]) Err() error {
	if r.panicked != nil {
		panic(r.panicked)
	}
	return r.err
}
