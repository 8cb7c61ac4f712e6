package flow

import (
	"cmp"

	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow/changelog"
)

// merge appends the next results of the first batch, and reports whether there are no more.
func (g *group[K, V, R, T]) merge(out *changelog.Ready[K, R]) (done bool) {
	for {
		g.findFirst()
		if len(g.tied) == 0 {
			g.endAdvance(out)
			return true
		}
		first := g.tied[0]
		next := first.reading.labels[first.run]
		if next.number() != g.last.number() {
			g.endAdvance(out)
		}
		if out.Full() {
			return false
		}
		if g.last = next; changelog.Revises(*first.heading()) && next.before > g.told {
			out.Reach(next.before, len(out.Runs))
			g.told = next.before
		}
		g.mergeTied(out)
	}
}

func (g *group[K, V, R, T]) endAdvance(out *changelog.Ready[K, R]) {
	if g.last.phase != 0 {
		out.End(g.last.watermark)
		g.told, g.last = g.last.watermark, label{}
	}
}

func (s *shard[K, V, R, T]) heading() *drive.Run { return &s.reading.Runs[s.run] }

// findFirst sets g.tied to the shards whose next results come first, ignoring the order of keys.
func (g *group[K, V, R, T]) findFirst() {
	g.tied = g.tied[:0]
	for _, s := range g.shards {
		if !s.head() {
			continue
		}
		order := 0
		if len(g.tied) > 0 {
			order = g.compare(s, g.tied[0])
		}
		if order < 0 {
			g.tied = g.tied[:0]
		}
		if order <= 0 {
			g.tied = append(g.tied, s)
		}
	}
}

// compare orders the next results of two shards. With a watermark for each key, results come key by
// key, so only the row's number counts.
func (g *group[K, V, R, T]) compare(a, b *shard[K, V, R, T]) int {
	first, second := &a.reading.labels[a.run], &b.reading.labels[b.run]
	if g.flow.perKey {
		return cmp.Compare(first.number(), second.number())
	}
	return cmp.Or(cmp.Compare(first.phase, second.phase), cmp.Compare(a.heading().End, b.heading().End), cmp.Compare(a.heading().Index, b.heading().Index))
}

// mergeTied appends the results of the tied shards in order of their keys' births, until one shard
// reaches the end of its run. If all runs are for the same window, one call handles many results.
func (g *group[K, V, R, T]) mergeTied(out *changelog.Ready[K, R]) {
	tied, run, most := g.tied, g.tied[0].heading(), drive.Enough
	for _, s := range tied[1:] {
		if other := s.heading(); other.Heading != run.Heading || other.Err != nil || run.Err != nil {
			most = 1
		}
	}
	from := len(out.Keys)
	keys, values := drive.Extend(out.Keys, most), drive.Extend(out.Values, most)
	n := from
	for more := true; more; n++ {
		first := tied[0]
		for _, s := range tied[1:] {
			if s.reading.Births[s.result] < first.reading.Births[first.result] {
				first = s
			}
		}
		keys[n], values[n], run = first.reading.Keys[first.result], first.reading.Values[first.result], first.heading()
		first.result, first.left = first.result+1, first.left-1
		more = first.left > 0 && n+1 < len(keys)
	}
	out.Keys, out.Values = keys[:n], values[:n]
	out.Head(run.Heading, run.Err, n-from)
}
