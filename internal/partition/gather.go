package partition

import (
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// gatherer is the engine of the last step. It merges the changelogs of all partitions of the windows step into the
// order that a single operator could have produced. A change waits until no partition can send an earlier one.
type gatherer[K comparable, R any] struct {
	p *Processor
	unpacker
	rows      *rowCodec[K, R]
	out       changelog.Ready[K, R]
	logs      []partitionLog
	watermark eventtime.Time
}

// partitionLog is what one partition has sent.
type partitionLog struct {
	waiting fifo.Queue[change]
	// latest is the turn of its last change. None that follows can be earlier.
	latest turn
}

// turn is a change's place in the merged changelog: the on-time rows that a watermark makes due
// come before the advance to it, and the corrections that follow that advance share its turn.
type turn struct {
	watermark eventtime.Time
	advanced  bool
}

func (t turn) before(other turn) bool {
	return t.watermark < other.watermark || t.watermark == other.watermark && !t.advanced && other.advanced
}

func (c *partitionLog) next() turn {
	if c.waiting.Len() > 0 {
		return c.waiting.At(c.waiting.Head).turn
	}
	return c.latest
}

func (c *partitionLog) push(next change) {
	if c.latest.before(next.own()) {
		c.latest = next.own()
	}
	next.turn = c.latest
	c.waiting.Push(next)
}

func newGatherer[K comparable, R any](p *Processor, rows stage.Rows) changelog.Source[K, R] {
	g := &gatherer[K, R]{p: p, rows: newRowCodec[K, R](rows), logs: make([]partitionLog, p.task.feeders), watermark: eventtime.MinTime}
	for i := range g.logs {
		g.logs[i].latest.watermark = eventtime.MinTime
	}
	p.engine, g.unpacker, g.out.Windows = g, newUnpacker(p, g.rows.subject()), rows.Windows
	p.adopt = func(from codec.Layers) ([]int, error) { return rows.Indexes(), g.Load(from) }
	return g
}

func (g *gatherer[K, R]) take(messages []Message) (int, error) {
	from, entries, err := g.unpack(&messages[0])
	if err != nil {
		return 0, err
	}
	d := codec.NewDecoder(entries)
	for d.More() {
		g.logs[from].push(decodeChange(d))
	}
	return 1, d.Finish()
}

// Next implements changelog.Source.
func (g *gatherer[K, R]) Next(bool) *changelog.Ready[K, R] {
	for g.out.Reset(); !g.out.Full() && g.Pending(); {
		for first, limit := g.earliest(); first.waiting.Len() > 0 && !limit.before(first.next()) && !g.out.Full(); {
			g.pass(first.waiting.Pop())
		}
	}
	if g.out.Spent() {
		return nil
	}
	return &g.out
}

// Pending implements changelog.Source.
func (g *gatherer[K, R]) Pending() bool {
	first, _ := g.earliest()
	return first.waiting.Len() > 0
}

// earliest returns the log whose turn it is, and the turn of the one after it.
func (g *gatherer[K, R]) earliest() (first *partitionLog, second turn) {
	first, second = &g.logs[0], turn{eventtime.MaxTime, true}
	for i := 1; i < len(g.logs); i++ {
		c := &g.logs[i]
		if c.next().before(first.next()) || c.next() == first.next() && first.waiting.Len() == 0 {
			first, c = c, first
		}
		if c.next().before(second) {
			second = c.next()
		}
	}
	return first, second
}

func (g *gatherer[K, R]) pass(c change) {
	if len(c.row) == 0 {
		if c.turn.advanced { // or else other partitions may have more rows of this turn
			g.watermark = c.turn.watermark
			g.out.End(g.watermark)
		}
	} else if row, err := g.rows.decode(c.row); err != nil {
		g.p.fail(err)
	} else {
		g.out.Add(row)
	}
}

func (g *gatherer[K, R]) tick(flow.Tick)      {}
func (g *gatherer[K, R]) CanSave() bool       { return true }
func (g *gatherer[K, R]) cause() (int, int64) { return g.p.task.Number, g.p.at.Next }

func (g *gatherer[K, R]) Stats() slicer.Stats {
	stats := slicer.Stats{Watermark: g.watermark}
	for i := range g.logs {
		stats.Slices += g.logs[i].waiting.Len()
	}
	return stats
}

func (t turn) encode(e *codec.Encoder) {
	e.Time(t.watermark)
	e.Bool(t.advanced)
}

func (g *gatherer[K, R]) Save(w io.Writer, _ codec.Layer) error {
	return codec.Write(w, "received "+g.subject, 2, func(e *codec.Encoder) {
		g.encode(e)
		e.Time(g.watermark)
		for i := range g.logs {
			c := &g.logs[i]
			c.next().encode(e)
			e.Len(c.waiting.Len())
			for n := c.waiting.Head; n < c.waiting.Tail; n++ {
				c.waiting.At(n).encode(e)
			}
		}
		e.Len(len(g.out.Windows))
		for _, window := range g.out.Windows {
			e.String(window.String())
		}
	})
}

func (g *gatherer[K, R]) Load(from codec.Layers) error {
	return codec.Read(from, "received "+g.subject, g.decodeV1, g.decodeV2)
}

func (g *gatherer[K, R]) decodeV1(d *codec.Decoder) {
	g.decode(d)
	g.watermark = d.Time()
	for i := range g.logs {
		g.logs[i].latest = turn{d.Time(), d.Bool()}
		for range d.Len() {
			g.logs[i].push(decodeChange(d))
		}
	}
}

func (g *gatherer[K, R]) decodeV2(d *codec.Decoder) {
	g.decodeV1(d)
	for i := range d.Len() {
		if window := d.String(); d.OK() && (i >= len(g.out.Windows) || window != g.out.Windows[i].String()) {
			d.Fail(errWindowsMoved)
		}
	}
}
