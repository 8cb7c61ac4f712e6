package flow

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// storedRow is a row that the gate has judged, but that no operator has processed.
type storedRow[K comparable, V, T any] struct {
	number  uint64 // 0 without shards
	role    Role
	key     K
	time    eventtime.Time
	value   V
	tag     T
	tagged  bool
	then    eventtime.Time // the watermark after it
	fault   Fault
	carried eventtime.Time
	zone    *time.Location
}

// each yields the rows from index from on, and reports whether it reached the end.
func (b *Batch[K, V, T]) each(from int, first uint64, yield func(storedRow[K, V, T]) bool) bool {
	for row := from; row < b.Len(); row++ {
		r := storedRow[K, V, T]{0, b.Role(row), b.Keys[row], b.Times[row], b.Values[row], at(b.Tags, row), row < len(b.Tags), b.Watermarks[row+1], at(b.Faults, row), eventtime.MinTime, b.Zone(row)}
		if len(b.Punctuation) == b.Len() { // otherwise the gate has consumed the column, and inserted rows
			r.carried = b.carried(row)
		}
		if first > 0 {
			r.number = first + uint64(row)
		}
		if r.role > Ring { // only its advance remains to be done
			r.role = Heartbeat
		}
		if !yield(r) {
			return false
		}
	}
	return true
}

// restore appends a row.
func (b *Batch[K, V, T]) restore(r *storedRow[K, V, T]) {
	row := b.Len()
	if b.Add(r.role, r.key, r.time, r.value); r.role == Refused {
		b.Refuse(row, r.fault)
	}
	if r.tagged {
		b.Tags = append(padded(b.Tags, row), r.tag)
	}
	b.Punctuation, b.Zones = append(b.Punctuation, r.carried), append(b.Zones, r.zone)
	b.Watermarks = append(b.Watermarks, max(b.Watermarks[row], r.then))
}

// CanSave implements changelog.Source.
func (f *Flow[K, V, R, T]) CanSave() bool {
	if f.Rest(); codec.Storable[V]() && (!f.cfg.KeepsTags || codec.Storable[T]()) && (f.cfg.Shards <= 1 || codec.Storable[R]()) {
		return true
	}
	for range f.player.unread {
		return false
	}
	return true
}

func (f *Flow[K, V, R, T]) encodeRows(e *codec.Encoder) {
	rows := slices.Collect(f.player.unread)
	if e.Len(len(rows)); len(rows) == 0 {
		return
	}
	keys, values, tags := codec.For[K](), codec.For[V](), codec.For[T]()
	tagged := f.cfg.KeepsTags && !slices.ContainsFunc(rows, func(r storedRow[K, V, T]) bool { return r.role.isEvent() && !r.tagged })
	e.String(keys.Layout + " " + values.Layout)
	if e.Bool(tagged); tagged {
		e.String(tags.Layout)
	}
	for i := range rows {
		r := &rows[i]
		e.Uint(r.number)
		e.Uint(uint64(r.role))
		keys.Encode(e, &r.key)
		e.Time(r.time)
		if values.Encode(e, &r.value); tagged {
			tags.Encode(e, &r.tag)
		}
		e.Time(r.then)
		e.Uint(uint64(r.fault.Outcome))
		changelog.EncodeError(e, r.fault.Err)
		e.Time(r.carried)
		zones.Encode(e, r.zone)
		e.Spill()
	}
}

// decodeRows reads the stored rows. It skips tags of another type, so that a snapshot still opens
// after the user has changed the event struct.
func decodeRows[K comparable, V, T any](d *codec.Decoder, version int) (rows []storedRow[K, V, T]) {
	n := d.Len()
	if n == 0 {
		return nil
	}
	keys, values, tags, tagLayout := codec.For[K](), codec.For[V](), codec.For[T](), ""
	var known zones.Cache
	if d.Layout("keys and values", keys.Layout+" "+values.Layout); d.Bool() {
		tagLayout = d.String()
	}
	for ; n > 0 && d.OK(); n-- {
		r := storedRow[K, V, T]{number: d.Uint(), role: Role(d.Uint())}
		keys.Decode(d, &r.key)
		r.time = d.Time()
		values.Decode(d, &r.value)
		r.tagged = decodeTag(d, tags, tagLayout, &r.tag)
		r.then, r.fault = d.Time(), Fault{slicer.Outcome(d.Uint()), changelog.DecodeError(d)}
		if r.carried = eventtime.MinTime; version > 2 {
			r.carried, r.zone = d.Time(), known.Decode(d)
		}
		d.Check(r.role <= Ring && r.fault.Outcome <= slicer.Duplicate, "a row is of no known kind")
		rows = append(rows, r)
	}
	return rows
}

func decodeTag[T any](d *codec.Decoder, ours codec.Of[T], layout string, tag *T) (ok bool) {
	if ok = layout == ours.Layout; ok {
		ours.Decode(d, tag)
	} else if layout != "" {
		d.Skip(layout)
	}
	return ok
}
