package shard

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/slicer"
)

// cursor reads one shard's rows of one parcel.
type cursor[K comparable, V, R any] struct {
	worker *worker[K, V, R]
	chunk  *chunk[K, R]
	next   int
}

// Collect waits for the oldest parcel, and emits its results in order. Then it
// reports, in order too, the events that were dropped or rejected.
func (g *Group[K, V, R, T]) Collect() {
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
		g.emit(head.result)
		c := &cursors[first]
		if c.next++; c.next == len(c.chunk.rows) && !c.refill(&misses) {
			cursors = slices.Delete(cursors, first, first+1)
		}
	}
	p := g.sent[0]
	g.sent = slices.Delete(g.sent, 0, 1)
	g.report(p.tags, misses)
	p.reset()
	g.spare = append(g.spare, p)
}

func (c *cursor[K, V, R]) head() *row[K, R] { return &c.chunk.rows[c.next] }

// refill moves past spent chunks, and reports whether the parcel has another row.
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

func (g *Group[K, V, R, T]) report(tags []tagged[T], misses []miss) {
	slices.SortFunc(misses, func(a, b miss) int { return cmp.Compare(a.step, b.step) })
	for i := range tags {
		if t := &tags[i]; t.refusal != nil {
			g.missed(t.tag, t.at, slicer.Rejected, t.refusal)
		} else if len(misses) > 0 && misses[0].step == t.step {
			g.missed(t.tag, t.at, misses[0].outcome, misses[0].err)
			misses = misses[1:]
		}
	}
}
