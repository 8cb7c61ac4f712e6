package flow

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/slicer"
)

// RowCodec encodes and decodes rows for a durable service's log, before the gate has judged them.
// It omits their tags. It is not safe for concurrent use.
type RowCodec[K comparable, V, T any] struct {
	keys      codec.Of[K]
	values    codec.Of[V]
	zones     zones.Cache
	zoneNames map[*time.Location]string
}

// NewRowCodec fails unless keys and values can be stored.
func NewRowCodec[K comparable, V, T any]() (*RowCodec[K, V, T], error) {
	c := &RowCodec[K, V, T]{keys: codec.For[K](), values: codec.For[V](), zoneNames: map[*time.Location]string{}}
	return c, cmp.Or(c.keys.Err, c.values.Err)
}

// Layout describes the keys and values.
func (c *RowCodec[K, V, T]) Layout() string { return c.keys.Layout + " " + c.values.Layout }

// Encode writes the rows of b from index from on, column by column.
func (c *RowCodec[K, V, T]) Encode(e *codec.Encoder, b *Batch[K, V, T], from int) {
	e.Len(b.Len() - from)
	last := eventtime.Time(0)
	for _, t := range b.Times[from:] {
		e.Time(t - last)
		last = t
	}
	c.keys.EncodeEach(e, b.Keys[from:])
	c.values.EncodeEach(e, b.Values[from:])
	encodeOptional(e, b.Roles, from, func(role Role) { e.Uint(uint64(role)) })
	encodeOptional(e, b.Sides, from, func(side Side) { e.Bool(side == Right) })
	encodeOptional(e, b.Sources, from, e.String)
	encodeOptional(e, b.Punctuation, from, e.Time)
	encodeOptional(e, b.Zones, from, func(zone *time.Location) { c.encodeZone(e, zone) })
}

func encodeOptional[T any](e *codec.Encoder, column []T, from int, encode func(T)) {
	column = column[min(from, len(column)):]
	e.Len(len(column))
	for _, item := range column {
		encode(item)
	}
}

// encodeZone writes what zones.Encode would, but fails on a name that could not be read back.
func (c *RowCodec[K, V, T]) encodeZone(e *codec.Encoder, zone *time.Location) {
	const mostKept = 4096
	name, known := c.zoneNames[zone]
	if !known && zone != nil && zones.Check(zone) == nil {
		name = zones.Name(zone)
		if _, err := c.zones.Parse(name); err != nil {
			e.Fail(fmt.Errorf("%w: the log stores a zone by its name, and this name cannot be loaded again: %w", slicer.ErrZone, err))
			return
		}
		if len(c.zoneNames) == mostKept {
			clear(c.zoneNames)
		}
		c.zoneNames[zone] = name
	}
	e.String(name)
}

// Decode reads the output of one Encode, and appends the rows to b.
func (c *RowCodec[K, V, T]) Decode(d *codec.Decoder, b *Batch[K, V, T]) {
	from, last := b.Len(), eventtime.Time(0)
	keys, times, values := b.Extend(d.Len())
	clear(keys)
	clear(values)
	for i := range times {
		last += d.Time()
		times[i] = last
	}
	for i := range keys {
		c.keys.Decode(d, &keys[i])
	}
	for i := range values {
		c.values.Decode(d, &values[i])
	}
	b.Roles = decodeOptional(d, b.Roles, from, func() Role { return Role(d.Uint()) })
	b.Sides = decodeOptional(d, b.Sides, from, func() Side { return Side(d.Uint()) })
	b.Sources = decodeOptional(d, b.Sources, from, d.String)
	b.Punctuation = decodeOptional(d, b.Punctuation, from, d.Time)
	b.Zones = decodeOptional(d, b.Zones, from, func() *time.Location { return c.zones.Decode(d) })
}

func decodeOptional[T any](d *codec.Decoder, column []T, from int, decode func() T) []T {
	for n := d.Len(); n > 0; n-- {
		column = append(padded(column, from), decode())
	}
	return column
}
