package shard

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/internal/flow/backlog"
)

// Collect waits for the oldest parcel, and emits its results in order. Then it reports,
// in order too, the events that were dropped or rejected. A halt leaves the parcel pending.
func (g *Group[K, V, R, T]) Collect() {
	p := g.sent[0]
	unread := make([]*worker[K, V, R, T], 0, len(g.workers))
	for _, w := range g.workers {
		if w.receive(); w.refill(p) {
			unread = append(unread, w)
		}
	}
	var last place // of the advance that is under way, if its phase is not 0
	for len(unread) > 0 {
		first, head := 0, unread[0].head()
		for i := 1; i < len(unread); i++ {
			if other := unread[i].head(); other.before(head) {
				first, head = i, other
			}
		}
		// A shard halts only on making a row that is not emitted, so this one is truly the next.
		if last.step() != head.step() {
			g.conclude(last)
		}
		if g.behind {
			return
		}
		if last = head.place; g.Reached != nil && backlog.Revises(head.result.Kind) {
			g.Reached(head.earlier)
		}
		g.emit(head.result)
		w := unread[first]
		if w.next++; w.next == len(w.reading.rows) && !w.refill(p) {
			unread = slices.Delete(unread, first, first+1)
		}
	}
	g.conclude(last)
	g.sent = slices.Delete(g.sent, 0, 1)
	g.report(p.misses)
	p.reset()
	g.spare = append(g.spare, p)
}

func (g *Group[K, V, R, T]) conclude(last place) {
	if g.advanced != nil && last.phase != 0 {
		g.advanced(last.watermark)
	}
}

func (w *worker[K, V, R, T]) head() *row[K, R] { return &w.reading.rows[w.next] }

func (w *worker[K, V, R, T]) receive() {
	if w.reading, w.next = <-w.out, 0; w.reading == nil {
		w.raise()
	}
}

// raise passes on the goroutine's panic, once.
func (w *worker[K, V, R, T]) raise() {
	if caught := w.panicked; caught != nil {
		w.panicked = nil
		panic(caught)
	}
}

// refill moves past spent chunks, and reports whether the parcel has another row.
func (w *worker[K, V, R, T]) refill(p *parcel[K, V, T]) bool {
	for w.next == len(w.reading.rows) {
		c := w.reading
		p.misses = append(p.misses, c.misses...)
		last := c.last
		if last {
			w.stats = c.stats
		}
		if w.recycle(c); last {
			w.reading = nil
			return false
		}
		w.receive()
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

func (g *Group[K, V, R, T]) report(misses []backlog.Step[K, V, T]) {
	slices.SortFunc(misses, func(a, b backlog.Step[K, V, T]) int { return cmp.Compare(a.Number, b.Number) })
	for i := 0; i < len(misses) && g.missed != nil; i++ {
		g.missed(misses[i])
	}
}
