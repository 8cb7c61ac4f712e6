package flow

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// When a run stops, each shard is at a different row. So a snapshot stores the rows of all unmerged
// batches and, for each shard, the last row that it started and its unmerged results.

func shardsSubject(shards int) string { return fmt.Sprintf("%d shards", shards) }

type storedShard[K comparable, R any] struct {
	made   *chunk[K, R]
	number uint64
}

func (g *group[K, V, R, T]) save(w io.Writer) error {
	return codec.Write(w, shardsSubject(len(g.shards)), 3, func(e *codec.Encoder) {
		e.Uint(g.number)
		e.Bool(g.pending())
		for i := 0; i < len(g.shards) && g.pending(); i++ {
			g.shards[i].encode(e)
		}
	})
}

func (s *shard[K, V, R, T]) encode(e *codec.Encoder) {
	var results []slicer.Result[K, R]
	var labels []label
	var births []uint64
	add := func(c *chunk[K, R], skipped int) {
		var own []label
		for i, run := range c.Runs {
			own = append(own, slices.Repeat(c.labels[i:i+1], run.Count)...)
		}
		n := len(results)
		(&changelog.Ready[K, R]{Results: c.Results}).Drain(func(r slicer.Result[K, R]) { results = append(results, r) }, nil)
		results, labels, births = slices.Delete(results, n, n+skipped), append(labels, own[skipped:]...), append(births, c.Births[skipped:]...)
	}
	if s.reading != nil {
		add(s.reading, s.result)
	}
	for i := s.made.Head; i < s.made.Tail; i++ {
		add(*s.made.At(i), 0)
	}
	changelog.EncodeResults(e, results)
	for i, l := range labels {
		e.Uint(l.phase)
		e.Uint(births[i])
		e.Time(l.watermark)
		e.Time(l.before)
	}
	e.Uint(s.number)
}

func (s *stored[K, V, R, T]) loadShards(from io.Reader, shards int) error {
	decodeV1 := func(d *codec.Decoder) { // version 1 rejected times out of range before they reached a shard
		s.number = d.Uint()
		s.rejected += d.Int()
	}
	decodeV2 := func(d *codec.Decoder) { // version 2 stored a list of rows for each shard
		if s.number, _ = d.Uint(), d.Time(); d.Bool() {
			d.Time()
			for range shards {
				s.decodeShard(d)
				s.rows = append(s.rows, decodeRows[K, V, T](d, 2)...)
			}
		}
	}
	return codec.Read(from, shardsSubject(shards), decodeV1, decodeV2, func(d *codec.Decoder) {
		if s.number = d.Uint(); d.Bool() {
			for range shards {
				s.decodeShard(d)
			}
		}
	})
}

func (s *stored[K, V, R, T]) decodeShard(d *codec.Decoder) {
	var made changelog.Ready[K, R]
	var labels []label
	for _, r := range changelog.DecodeResults[K, R](d) {
		made.Seal()
		made.Add(r)
		phase, birth := d.Uint(), d.Uint()
		labels, made.Births = append(labels, label{phase, d.Time(), d.Time()}), append(made.Births, birth)
		d.Check(r.Index >= 0 || r.Kind == slicer.Silence, "a result is of no known window")
	}
	s.shards = append(s.shards, storedShard[K, R]{&chunk[K, R]{Results: made.Results, labels: labels}, d.Uint()})
}

// resume restores the shards' positions, and appends the stored rows to unread in order of their
// numbers. The caller then passes unread to take.
func (g *group[K, V, R, T]) resume(s *stored[K, V, R, T], unread *Batch[K, V, T]) error {
	const mostRows = 1 << 26
	g.number = s.number
	for i, shard := range g.shards {
		if shard.stats, shard.number = shard.op.Stats(), s.number; s.shards != nil {
			shard.number, shard.ahead = s.shards[i].number, len(s.shards[i].made.Keys)
			shard.made.Push(s.shards[i].made)
		}
	}
	// Version 2 may have several rows with one number. At most one is an event, and the others are
	// only its advance in the other shards.
	slices.SortStableFunc(s.rows, func(a, b storedRow[K, V, T]) int { return cmp.Compare(a.number, b.number) })
	if len(s.rows) > 0 {
		if g.number = s.rows[0].number - 1; s.rows[len(s.rows)-1].number > s.number || s.number-g.number > mostRows {
			return fmt.Errorf("%w: the rows of the shards are out of range", snapshot.ErrCorrupt)
		}
	}
	for number := g.number + 1; number <= s.number; number++ {
		row := storedRow[K, V, T]{role: Heartbeat, then: eventtime.MinTime, carried: eventtime.MinTime}
		for ; len(s.rows) > 0 && s.rows[0].number == number; s.rows = s.rows[1:] {
			then := max(row.then, s.rows[0].then)
			if s.rows[0].role != Heartbeat {
				row = s.rows[0]
			}
			row.then = then
		}
		unread.restore(&row)
	}
	return nil
}
