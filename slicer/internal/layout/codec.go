package layout

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// docs/snapshots.md gives the format. A checksum shows that a snapshot is as it
// was written. The checks of the decoders are of the invariants that the layouts
// rely on, in case the writer was at fault.

// EncodeCounters writes the state that belongs to no key, with the counts of outcomes.
func (s *State) EncodeCounters(e *codec.Encoder, outcomes []int64) {
	e.Time(s.Watermark)
	e.Time(s.Newest)
	for _, n := range outcomes {
		e.Int(n)
	}
	e.Int(int64(s.needed))
	e.Int(int64(s.latest))
	e.Bool(s.bySession)
	e.Int(s.EmptyGapsCut)
	e.Uint(s.Keys.NextBirth)
	e.Uint(s.Arrivals)
	e.Time(s.MergedTo)
}

// DecodeCounters reads them.
func (s *State) DecodeCounters(d *codec.Decoder, version int, outcomes []int64) {
	s.Watermark, s.Newest = d.Time(), d.Time()
	d.Check(s.Newest < s.Valid.End, "the newest event is out of range")
	for i := range outcomes {
		outcomes[i] = d.Int()
	}
	s.needed, s.latest, s.bySession = time.Duration(d.Int()), time.Duration(d.Int()), d.Bool()
	s.EmptyGapsCut, s.Keys.NextBirth, s.Arrivals = d.Int(), d.Uint(), d.Uint()
	d.Check(s.Keys.NextBirth < 1<<63 && s.Arrivals < 1<<63, "a counter is out of range")
	if version >= 2 {
		if s.MergedTo = d.Time(); d.Check(s.MergedTo <= s.Horizon() && s.MergedTo < shape.AnyTime().End, "slices are merged too far") {
			s.listStarts()
		}
	}
	s.Before.MergedTo = s.MergedTo
}

// EncodeSlice writes one slice of a list.
func (s *State) EncodeSlice(e *codec.Encoder, start eventtime.Time, leaf column.Slot) {
	e.Time(start)
	s.Accs.Encode(e, leaf)
}

// SliceStarts are the times at which a slice of events may start.
func (s *State) SliceStarts() eventtime.Interval {
	return eventtime.Interval{Start: shape.AnyTime().Start, End: s.Newest + 1}
}

// DecodeSlices reads a list of slices, which must start in valid. Open returns the empty leaf of each.
func (s *State) DecodeSlices(d *codec.Decoder, version int, valid eventtime.Interval, open func(start eventtime.Time) column.Slot) {
	pages := 1
	if version == 1 { // it cut the list into pages, which several gave a lower bound each
		pages = d.Len()
	}
	for range pages {
		if pages > 1 {
			d.Time()
		}
		for n := d.Len(); n > 0; n-- {
			start := d.Time()
			if !d.Check(valid.Contains(start), "slices are out of order") {
				return
			}
			s.Accs.Decode(d, open(start))
			valid.Start = start + 1
		}
	}
}

// EncodeOwed writes what the next advance owes. It names keys by their positions in the snapshot.
func (s *State) EncodeOwed(e *codec.Encoder, positions []keys.ID) {
	touches := s.Touched.sorted()
	e.Len(len(touches))
	for _, t := range touches {
		e.Uint(uint64(positions[t.Key]))
		e.Time(t.At)
	}
	e.Len(len(s.Retracted))
	for _, w := range s.Retracted {
		e.Uint(uint64(positions[w.Key]))
		e.Uint(uint64(w.Index))
		e.Time(w.Start)
		e.Time(w.End)
	}
}

// DecodeOwed reads it, given the number of the key at each position.
func (s *State) DecodeOwed(d *codec.Decoder, ids []keys.ID) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		key, at := d.Uint(), d.Time()
		if d.Check(key < uint64(len(ids)) && s.SliceStarts().Contains(at), "a correction is out of range") {
			s.Touched.Add(ids[key], at)
		}
	}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		key, index, bounds := d.Uint(), d.Uint(), eventtime.Interval{Start: d.Time(), End: d.Time()}
		if d.Check(key < uint64(len(ids)) && index < uint64(len(s.All)) && s.All[index].Shape.Kind == shape.Session, "a retraction is out of range") {
			s.Retracted.Add(ids[key], s.All[index], bounds, Retract)
		}
	}
}
