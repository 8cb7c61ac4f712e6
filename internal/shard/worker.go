package shard

import (
	"sync"

	"github.com/tidemark/tidemark/internal/tiebreak"
	"github.com/tidemark/tidemark/slicer"
)

// Results travel in chunks, so that an advance which emits millions of them
// waits for the reader instead of filling the memory.
const (
	chunkSize   = 512
	chunksAhead = 32
)

// work is one shard's part of a batch.
type work[K comparable, V any] struct {
	events   []event[K, V]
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
	last   bool // of its batch, and then with stats
	stats  slicer.Stats
}

type worker[K comparable, V, R any] struct {
	in     chan work[K, V]
	out    chan *chunk[K, R]
	chunks sync.Pool
	op     *slicer.Operator[K, V, R]
	stats  slicer.Stats // as last collected; not the goroutine's
}

func newWorker[K comparable, V, R any](op *slicer.Operator[K, V, R]) *worker[K, V, R] {
	w := &worker[K, V, R]{op: op, stats: op.Stats()}
	w.chunks.New = func() any { return &chunk[K, R]{rows: make([]row[K, R], 0, chunkSize)} }
	return w
}

func (w *worker[K, V, R]) recycle(c *chunk[K, R]) {
	c.rows, c.misses, c.last = c.rows[:0], c.misses[:0], false
	w.chunks.Put(c)
}

func (w *worker[K, V, R]) run() {
	defer close(w.out)
	p := &player[K, V, R]{worker: w, ledger: tiebreak.Of(w.op)}
	p.emit = p.label
	for work := range w.in {
		p.play(work)
	}
}

// player is the state of a worker's goroutine.
type player[K comparable, V, R any] struct {
	*worker[K, V, R]
	ledger  *tiebreak.Ledger
	emit    func(slicer.Result[K, R])
	step    uint64
	filling *chunk[K, R]
	_       [64]byte // keeps the players off each other's cache lines
}

func (p *player[K, V, R]) play(w work[K, V]) {
	p.filling = p.chunks.Get().(*chunk[K, R])
	advances := w.advances
	for i := range w.events {
		e := &w.events[i]
		for ; len(advances) > 0 && advances[0].step < e.step; advances = advances[1:] {
			p.advance(advances[0])
		}
		p.add(e)
		if len(advances) == 0 || advances[0].step != e.step {
			p.step = e.step
			p.op.Advance(p.op.Watermark(), p.emit)
		}
	}
	for _, a := range advances {
		p.advance(a)
	}
	p.filling.last, p.filling.stats = true, p.op.Stats()
	p.out <- p.filling
}

func (p *player[K, V, R]) add(e *event[K, V]) {
	var outcome slicer.Outcome
	var err error
	if p.ledger.Next = e.step; e.marker {
		outcome, err = p.op.Mark(e.key, e.at)
	} else {
		outcome, err = p.op.Add(e.key, e.at, e.value)
	}
	if outcome > slicer.Late {
		p.filling.misses = append(p.filling.misses, miss{e.step, outcome, err})
	}
}

func (p *player[K, V, R]) advance(a advance) {
	if p.step = a.step; a.early {
		p.op.Early(p.emit)
	} else {
		p.op.Advance(a.to, p.emit)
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
	next.phase, next.birth, next.result = p.step<<2|groupOf(r.Kind), p.ledger.Emitting, r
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
