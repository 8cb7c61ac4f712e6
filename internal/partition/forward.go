package partition

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// Rows on their way to the gatherer, and those that wait there, name their window definition by its index.
var errWindowsMoved = fmt.Errorf("%w: a job with a top or a roll-up may add window definitions after those that it has, but not remove or reorder them", snapshot.ErrOtherJob)

// change is an entry in a pack for the gatherer: either a row, or the end of a watermark advance.
type change struct {
	// due is where the advance went, or the watermark that brings an on-time row. Other rows have MinTime.
	due  eventtime.Time
	row  []byte
	turn turn
}

func (c *change) own() turn { return turn{c.due, len(c.row) == 0} }

func (c *change) encode(e *codec.Encoder) {
	e.Time(c.due)
	e.Bytes(c.row)
}

func decodeChange(d *codec.Decoder) change { return change{due: d.Time(), row: d.Bytes()} }

// forwarder returns the sink that sends a changelog to the gatherer. It leaves out the advances that make no difference.
func forwarder[K comparable, R any](p *Processor, rows stage.Rows) changelog.Sink[K, R] {
	entries, reached, told, unended := newRowCodec[K, R](rows), eventtime.MinTime, eventtime.MinTime, false
	var k *packer
	send := func(c change) {
		c.encode(&k.open[0])
		k.added(0)
	}
	tell := func() {
		if reached > told {
			told, unended = reached, false
			send(change{due: reached})
		}
	}
	k = newPacker(p, entries.subject(), p.job.settings.Repartition, 1, tell, &told)
	adopt := p.adopt
	p.adopt = func(from codec.Layers) ([]int, error) {
		indexes, err := adopt(from)
		if err == nil && !slices.Equal(indexes, rows.Indexes()[:min(len(indexes), len(rows.Windows))]) {
			err = errWindowsMoved
		}
		return indexes, err
	}
	return changelog.Sink[K, R]{
		Reached: func(w eventtime.Time) error {
			reached = max(reached, w)
			return nil
		},
		Ended: func(w eventtime.Time) error {
			// Rows from before the last checkpoint are not known here, so a restored one ends its first advance anyway.
			if reached = max(reached, w); unended || told == eventtime.MinTime && reached > told {
				told, unended = reached, false
				send(change{due: reached})
			}
			return nil
		},
		Result: func(r slicer.Result[K, R]) error {
			if r.Empty || r.Kind == slicer.Early {
				return nil
			}
			row, err := entries.encode(&r)
			if err != nil {
				return err
			}
			c := change{due: eventtime.MinTime, row: row}
			if r.Kind == slicer.Complete {
				c.due = rows.Due(r.Window, r.End)
			}
			tell()
			send(c)
			unended = true
			return nil
		},
	}
}

// rowCodec writes and reads one row at a time.
type rowCodec[K comparable, R any] struct {
	rows   stage.Rows
	keys   codec.Of[K]
	values codec.Of[R]
	faults codec.Of[changelog.Fault]

	scratch codec.Encoder
	row     slicer.Result[K, R]
	fault   changelog.Fault
}

func newRowCodec[K comparable, R any](rows stage.Rows) *rowCodec[K, R] {
	return &rowCodec[K, R]{rows: rows, keys: codec.For[K](), values: codec.For[R](), faults: codec.For[changelog.Fault]()}
}

func (c *rowCodec[K, R]) subject() string { return "rows " + c.keys.Layout + " " + c.values.Layout }

// encode returns bytes that hold until the next call.
func (c *rowCodec[K, R]) encode(r *slicer.Result[K, R]) ([]byte, error) {
	e := &c.scratch
	e.Reset()
	c.row, c.fault = *r, changelog.FaultOf(r.Err)
	e.Uint(uint64(r.Index))
	e.Time(r.Start)
	e.Time(r.End)
	e.Uint(uint64(r.Kind))
	c.keys.Encode(e, &c.row.Key)
	c.values.Encode(e, &c.row.Value)
	c.faults.Encode(e, &c.fault)
	return e.Finish()
}

func (c *rowCodec[K, R]) decode(data []byte) (slicer.Result[K, R], error) {
	d := codec.NewDecoder(data)
	index := d.Uint()
	c.row = slicer.Result[K, R]{Index: int(index), Start: d.Time(), End: d.Time(), Kind: slicer.Kind(d.Uint())}
	c.keys.Decode(d, &c.row.Key)
	c.values.Decode(d, &c.row.Value)
	c.faults.Decode(d, &c.fault)
	if d.Check(index < uint64(len(c.rows.Windows)), "a row is of an unknown window") {
		c.row.Window, c.row.Err = c.rows.Windows[index], c.fault.Err()
	}
	return c.row, d.Finish()
}
