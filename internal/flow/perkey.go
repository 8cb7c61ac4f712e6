package flow

import "github.com/tidemark/tidemark/internal/base/marks"

// With a watermark for each key, the operator keeps the watermarks, because it already looks up,
// stores, shards and evicts each key's state. The gate's watermark is then only a lower bound for
// all keys, and only an Advance moves it.

// keyRule returns how the keys' watermarks move, or nil if they share one.
func (g *Gate[K, V, T]) keyRule() *marks.Rule {
	if !g.perKey {
		return nil
	}
	return g.streams[Left].KeyRule()
}

// judgePerKey is Judge for such a job. A Filtered row has no key, so it moves no watermark.
func (g *Gate[K, V, T]) judgePerKey(b *Batch[K, V, T]) {
	for row := 0; row < b.Len() && g.NeedsArrivals(); row++ {
		if b.Role(row) > Heartbeat {
			continue
		}
		if err := g.streams[Left].CheckClock(b.Times[row], g.arrival(b, row)); err != nil {
			g.refuse(b, row, err)
		}
	}
	for row, role := range b.Roles {
		switch role {
		case Heartbeat:
			b.Roles[row] = Pulse
		case Advance:
			g.watermark = max(g.watermark, b.Times[row])
		}
		b.Watermarks[row+1] = g.watermark
	}
	for row := len(b.Roles); row < b.Len(); row++ {
		b.Watermarks[row+1] = g.watermark
	}
}
