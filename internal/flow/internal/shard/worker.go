package shard

import (
	"math"
	"sync"

	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
)

// Results travel in chunks, so that an advance which emits millions of them
// waits for the reader instead of filling the memory.
const (
	chunkSize   = 512
	chunksAhead = 32
)

// work is what a shard needs of a parcel.
type work[K comparable, V any] struct {
	*share[K, V]
	advances []advance
}

// row is a result and its place in the order.
type row[K comparable, R any] struct {
	phase  uint64 // the step, and in the low bits the result's group within it
	birth  uint64
	result slicer.Result[K, R]
}

type miss struct {
	step    uint64
	outcome slicer.Outcome
	err     error
}

type chunk[K comparable, R any] struct {
	rows   []row[K, R]
	misses []miss
	last   bool // of its parcel, and then with stats
	stats  slicer.Stats
}

type worker[K comparable, V, R any] struct {
	in     chan work[K, V]
	out    chan *chunk[K, R]
	chunks sync.Pool
	op     *slicer.Operator[K, V, R]
	driver drive.Driver[K, V, slicer.Outcome]
	stats  slicer.Stats // as last collected; not the goroutine's
}

func newWorker[K comparable, V, R any](op *slicer.Operator[K, V, R]) *worker[K, V, R] {
	w := &worker[K, V, R]{op: op, driver: drive.Of(op), stats: op.Stats()}
	w.chunks.New = func() any { return &chunk[K, R]{rows: make([]row[K, R], 0, chunkSize)} }
	return w
}

func (w *worker[K, V, R]) recycle(c *chunk[K, R]) {
	c.rows, c.misses, c.last = c.rows[:0], c.misses[:0], false
	w.chunks.Put(c)
}

func (w *worker[K, V, R]) run() {
	defer close(w.out)
	p := &player[K, V, R]{worker: w}
	p.emit = p.label
	for work := range w.in {
		p.play(work)
	}
}

// player is the state of a worker's goroutine.
type player[K comparable, V, R any] struct {
	*worker[K, V, R]
	advances []advance // still to come
	emit     func(slicer.Result[K, R])
	step     uint64
	filling  *chunk[K, R]
	_        [64]byte // keeps the players off each other's cache lines
}

func (p *player[K, V, R]) play(w work[K, V]) {
	p.filling, p.advances = p.chunks.Get().(*chunk[K, R]), w.advances
	next := 0
	for i := range w.asides {
		a := &w.asides[i]
		p.add(&w.Events, next, a.after)
		p.advanceBefore(a.step)
		if next, p.step = a.after, a.step; a.early {
			p.op.Early(p.emit)
		} else {
			p.driver.SetBirth(a.step)
			p.conclude(p.op.Mark(a.key, a.at))
		}
	}
	p.add(&w.Events, next, len(w.Keys))
	p.advanceBefore(math.MaxUint64)
	p.filling.last, p.filling.stats = true, p.op.Stats()
	p.out <- p.filling
}

func (p *player[K, V, R]) add(events *drive.Events[K, V], next, end int) {
	for next < end {
		p.advanceBefore(events.Births[next])
		var outcome slicer.Outcome
		var err error
		next, outcome, err = p.driver.Fill(events, next, end)
		// It has passed the advances between those events, which had nothing to do.
		for p.step = events.Births[next-1]; len(p.advances) > 0 && p.advances[0].step < p.step; {
			p.advances = p.advances[1:]
		}
		p.conclude(outcome, err)
	}
}

// conclude ends the step of an event or a marker with an advance.
func (p *player[K, V, R]) conclude(outcome slicer.Outcome, err error) {
	if outcome > slicer.Late {
		p.filling.misses = append(p.filling.misses, miss{p.step, outcome, err})
	}
	if len(p.advances) == 0 || p.advances[0].step != p.step {
		p.op.Advance(p.op.Watermark(), p.emit)
	}
}

func (p *player[K, V, R]) advanceBefore(step uint64) {
	for ; len(p.advances) > 0 && p.advances[0].step < step; p.advances = p.advances[1:] {
		p.step = p.advances[0].step
		p.op.Advance(p.advances[0].to, p.emit)
	}
}

func (p *player[K, V, R]) label(r slicer.Result[K, R]) {
	c := p.filling
	if len(c.rows) == chunkSize {
		p.out <- c
		c = p.chunks.Get().(*chunk[K, R])
		p.filling = c
	}
	c.rows = c.rows[:len(c.rows)+1]
	next := &c.rows[len(c.rows)-1]
	next.phase, next.birth, next.result = p.step<<2|groupOf(r.Kind), p.driver.Birth(), r
}

func groupOf(kind slicer.Kind) uint64 {
	switch kind {
	case slicer.Retract:
		return 0
	case slicer.Early:
		return 2
	}
	return 1
}
