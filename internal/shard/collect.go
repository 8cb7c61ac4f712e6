package shard

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/slicer"
)

// cursor reads one shard's rows of one batch.
type cursor[K comparable, V, R any] struct {
	worker *worker[K, V, R]
	chunk  *chunk[K, R]
	next   int
}

// Collect waits for the oldest batch, and emits its results in order. Then it
// reports, in order too, the tagged events that were dropped or rejected.
func (g *Group[K, V, R, T]) Collect(emit func(slicer.Result[K, R]), missed func(T, slicer.Outcome, error)) {
	var misses []miss
	cursors := make([]cursor[K, V, R], 0, len(g.workers))
	for _, w := range g.workers {
		if c := (cursor[K, V, R]{worker: w, chunk: <-w.out}); c.refill(&misses) {
			cursors = append(cursors, c)
		}
	}
	for len(cursors) > 0 {
		first, head := 0, cursors[0].head()
		for i := 1; i < len(cursors); i++ {
			if other := cursors[i].head(); other.before(head) {
				first, head = i, other
			}
		}
		emit(head.result)
		c := &cursors[first]
		if c.next++; c.next == len(c.chunk.rows) && !c.refill(&misses) {
			cursors = slices.Delete(cursors, first, first+1)
		}
	}
	b := g.sent[0]
	g.sent = slices.Delete(g.sent, 0, 1)
	if missed != nil {
		b.report(misses, missed)
	}
	b.reset()
	g.spare = append(g.spare, b)
}

func (c *cursor[K, V, R]) head() *row[K, R] { return &c.chunk.rows[c.next] }

// refill moves past spent chunks, and reports whether the batch has another row.
func (c *cursor[K, V, R]) refill(misses *[]miss) bool {
	for c.next == len(c.chunk.rows) {
		*misses = append(*misses, c.chunk.misses...)
		if c.chunk.last {
			c.worker.stats = c.chunk.stats
			c.worker.recycle(c.chunk)
			return false
		}
		c.worker.recycle(c.chunk)
		c.chunk, c.next = <-c.worker.out, 0
	}
	return true
}

func (r *row[K, R]) before(other *row[K, R]) bool {
	switch {
	case r.phase != other.phase:
		return r.phase < other.phase
	case r.result.End != other.result.End:
		return r.result.End < other.result.End
	case r.result.Index != other.result.Index:
		return r.result.Index < other.result.Index
	}
	return r.birth < other.birth
}

func (b *batch[K, V, T]) report(misses []miss, missed func(T, slicer.Outcome, error)) {
	slices.SortFunc(misses, func(a, b miss) int { return cmp.Compare(a.step, b.step) })
	tags, refusals := b.tags, b.refusals
	for len(misses) > 0 || len(refusals) > 0 {
		if len(misses) == 0 || len(refusals) > 0 && refusals[0].step < misses[0].step {
			missed(refusals[0].tag, slicer.Rejected, refusals[0].err)
			refusals = refusals[1:]
			continue
		}
		for tags[0].step < misses[0].step {
			tags = tags[1:]
		}
		missed(tags[0].tag, misses[0].outcome, misses[0].err)
		misses = misses[1:]
	}
}
