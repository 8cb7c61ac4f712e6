package flow

import (
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/base/relay"
	"github.com/tidemark/tidemark/slicer"
)

// mostAhead is how many results a shard may buffer before it waits for the merger. It keeps a long
// advance from filling the memory.
const mostAhead = 32 * drive.Enough

// shard is an operator and its goroutine. The goroutine exits whenever it runs out of work.
type shard[K comparable, V, R, T any] struct {
	index uint8
	op    Operator[K, V, R]
	// oneOrder says that the order of the operator's results does not depend on where the advances
	// fall. All advances of a batch can then be merged as one.
	oneOrder bool
	// number is the number of the last row that the shard has started. Like op, it belongs to the
	// shard's goroutine.
	number uint64
	_      cpu.CacheLinePad

	lock             sync.Mutex
	changed          sync.Cond
	todo             fifo.Queue[*part[K, V, R, T]]
	made             fifo.Queue[*chunk[K, R]]
	spare            []*chunk[K, R]
	ahead            int // results in made
	running, resting bool
	raised           bool // the panic has been passed on
	panicked         *relay.Panic
	_                cpu.CacheLinePad

	// These belong to the merger: the chunk that it is reading, its next run and result there, and
	// the number of results left in that run.
	reading           *chunk[K, R]
	run, result, left int
	stats             slicer.Stats
}

// chunk is some of a shard's results for one batch.
type chunk[K comparable, R any] struct {
	drive.Results[K, R]
	labels []label // of the runs
	last   bool    // of its batch, and then with stats
	stats  slicer.Stats
}

// label is a run's place in the order of all results.
type label struct {
	phase uint64 // the number of the row, and in the low bits the run's group within its advance
	// These are the watermarks after and before that advance.
	watermark, before eventtime.Time
}

func (l *label) number() uint64 { return l.phase >> 2 }

func groupOf(kind slicer.Kind) uint64 {
	switch kind {
	case slicer.Retract:
		return 0
	case slicer.Early:
		return 2
	}
	return 1
}

func newShard[K comparable, V, R, T any](index uint8, op Operator[K, V, R], oneOrder bool) *shard[K, V, R, T] {
	s := &shard[K, V, R, T]{index: index, op: op, oneOrder: oneOrder, stats: op.Stats()}
	s.changed.L = &s.lock
	return s
}

func (s *shard[K, V, R, T]) give(p *part[K, V, R, T]) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.todo.Push(p)
	s.wake()
}

func (s *shard[K, V, R, T]) hasWork() bool {
	return s.todo.Len() > 0 && s.ahead < mostAhead && !s.resting && s.panicked == nil
}

func (s *shard[K, V, R, T]) wake() {
	if !s.running && s.hasWork() {
		s.running = true
		go s.work()
	}
}

func (s *shard[K, V, R, T]) work() {
	var caught *relay.Panic
	defer func() { // also if a function of the job calls runtime.Goexit
		if caught != nil {
			s.lock.Lock()
		}
		s.running, s.panicked = false, caught
		s.changed.Broadcast()
		s.lock.Unlock()
	}()
	relay.Catch(func() {
		for s.lock.Lock(); s.hasWork(); s.changed.Broadcast() {
			p, c := *s.todo.At(s.todo.Head), s.newChunk()
			s.lock.Unlock()
			s.fill(p, c)
			s.lock.Lock()
			if s.made.Push(c); c.last {
				s.todo.Pop()
			}
			s.ahead += len(c.Keys)
		}
	}, func(p *relay.Panic) { caught = p })
}

func (s *shard[K, V, R, T]) newChunk() (c *chunk[K, R]) {
	if n := len(s.spare); n > 0 {
		c, s.spare = s.spare[n-1], s.spare[:n-1]
		c.Reset()
		c.labels = c.labels[:0]
		return c
	}
	return new(chunk[K, R])
}

func (s *shard[K, V, R, T]) fill(p *part[K, V, R, T], c *chunk[K, R]) {
	if !p.begun {
		p.begun = true
		p.gather(p.owners, s.index)
		p.skipTo(int(min(max(s.number+1, p.first)-p.first, uint64(p.batch.Len())))) // after a restore, it may have done some
	}
	report := func(f fate) { p.misses = append(p.misses, f) }
	for len(c.Keys) < drive.Enough && (s.op.Paused() || !p.done()) {
		if c.Seal(); s.op.Paused() {
			s.op.Proceed(&c.Results)
		} else {
			p.play(s.op, &c.Results, report)
			s.number = p.first + uint64(p.row) - 1
		}
		number := s.number
		if s.oneOrder {
			number = 1
		}
		for len(c.labels) < len(c.Runs) {
			w, before := s.op.Watermarks()
			c.labels = append(c.labels, label{number<<2 | groupOf(slicer.Kind(c.Runs[len(c.labels)].Kind)), w, before})
		}
	}
	if c.last = p.done() && !s.op.Paused(); c.last {
		c.stats = s.op.Stats()
	}
}

// head moves to the shard's next result, waiting for it if needed. It returns false if the first
// batch has no more.
func (s *shard[K, V, R, T]) head() bool {
	for s.left == 0 {
		if c := s.reading; c != nil && s.run+1 < len(c.Runs) {
			s.run++
			s.left = c.Runs[s.run].Count
		} else if c != nil && c.last {
			return false
		} else {
			s.receive()
		}
	}
	return true
}

func (s *shard[K, V, R, T]) receive() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.release()
	for s.wake(); s.made.Len() == 0; s.changed.Wait() {
		s.raise()
	}
	s.reading, s.run, s.result = s.made.Pop(), -1, 0
	s.ahead -= len(s.reading.Keys)
	s.wake()
}

func (s *shard[K, V, R, T]) release() {
	if c := s.reading; c != nil && cap(c.Keys) <= 2*mostAhead && len(s.spare) < depth {
		s.spare = append(s.spare, c)
	}
	s.reading = nil
}

// finish takes the shard's counters, after the last result of a batch.
func (s *shard[K, V, R, T]) finish() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.stats = s.reading.stats
	s.release()
}

// rest waits for the goroutine to end. The caller may then use the operator.
func (s *shard[K, V, R, T]) rest() {
	s.lock.Lock()
	defer s.lock.Unlock()
	for s.resting = true; s.running; {
		s.changed.Wait()
	}
	s.resting = false
	s.raise()
}

// raise passes on the goroutine's panic, once.
func (s *shard[K, V, R, T]) raise() {
	if s.panicked != nil && !s.raised {
		s.raised = true
		panic(s.panicked)
	}
}
