package layout

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// docs/formats.md describes these bytes. A checksum has already shown that the snapshot is as it was written. The
// decoders also check the invariants that the layouts rely on, in case the writer had a bug.

// EncodeCounters writes the state that belongs to no key, with the counts of outcomes.
func (s *State) EncodeCounters(e *codec.Encoder, outcomes []int64) {
	e.Time(s.Watermark)
	e.Time(s.Newest)
	e.Time(s.Ahead)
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
	e.Time(s.LeastHorizon)
	if e.Uint(uint64(s.Stage)); s.Stage != Idle {
		e.Time(s.Before.Closed)
		e.Time(s.Before.Horizon)
		e.Time(s.Swept)
	}
}

// DecodeCounters reads what EncodeCounters wrote.
func (s *State) DecodeCounters(d *codec.Decoder, version int, outcomes []int64) {
	if s.Watermark, s.Newest = d.Time(), d.Time(); version > 2 {
		s.Ahead = d.Time()
	}
	d.Check(s.Furthest() < s.Valid.End, "the newest event is out of range")
	if version == 1 {
		outcomes = outcomes[:Duplicate]
	}
	for i := range outcomes {
		outcomes[i] = d.Int()
	}
	s.needed, s.latest, s.bySession = time.Duration(d.Int()), time.Duration(d.Int()), d.Bool()
	s.EmptyGapsCut, s.Keys.NextBirth, s.Arrivals = d.Int(), d.Uint(), d.Uint()
	d.Check(s.Keys.NextBirth < 1<<63 && s.Arrivals < 1<<63, "a counter is out of range")
	if version == 1 {
		return
	}
	s.MergedTo, s.LeastHorizon = d.Time(), d.Time()
	stage := d.Uint()
	if s.Stage = Stage(stage); s.Stage != Idle {
		s.Before.Closed, s.Before.Horizon, s.Swept = d.Time(), d.Time(), d.Time()
	}
	emitted, expired := s.Settled()
	d.Check(stage <= uint64(Showing) && s.LeastHorizon <= s.Watermark && expired <= min(emitted, s.Horizon()) && emitted <= s.Closed(), "an advance is out of order")
	d.Check(s.MergedTo <= expired && s.MergedTo < shape.AnyTime().End, "slices are merged too far")
}

// EncodeSlice writes one slice of a list.
func (s *State) EncodeSlice(e *codec.Encoder, start eventtime.Time, leaf column.Slot) {
	e.Time(start)
	s.Accs.Encode(e, leaf)
}

// EncodeOptional writes the accumulator in a slot that may be NoSlot.
func (s *State) EncodeOptional(e *codec.Encoder, leaf column.Slot) {
	if e.Bool(leaf != NoSlot); leaf != NoSlot {
		s.Accs.Encode(e, leaf)
	}
}

// DecodeOptional reads what EncodeOptional wrote.
func (s *State) DecodeOptional(d *codec.Decoder) (leaf column.Slot) {
	if d.Bool() {
		s.Accs.Decode(d, s.Occupy(&leaf))
	}
	return leaf
}

// SliceStarts are the times at which a slice of events may start.
func (s *State) SliceStarts() eventtime.Interval {
	return eventtime.Interval{Start: shape.AnyTime().Start, End: s.Furthest() + 1}
}

// DecodeSlices reads a list of slices, whose starts must lie in valid. For each, it calls open for an empty slot
// to decode into.
func (s *State) DecodeSlices(d *codec.Decoder, version int, valid eventtime.Interval, open func(start eventtime.Time) column.Slot) {
	pages := 1
	if version == 1 { // version 1 stored pages; if there were several, each began with a lower bound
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

// EncodeOwed writes the corrections and retractions that are pending, and the rest of a paused advance. It refers
// to keys by their births.
func (s *State) EncodeOwed(e *codec.Encoder) {
	touches := s.Touched.sorted()
	e.Len(len(touches))
	for _, t := range touches {
		e.Uint(s.Keys.Birth(t.Key))
		e.Time(t.At)
	}
	for _, list := range []List{s.Retracted, s.allGathered(), s.Agenda.remaining()} {
		e.Len(len(list))
		for _, w := range list {
			e.Uint(s.Keys.Birth(w.Key))
			e.Uint(uint64(w.Index))
			for _, t := range w.times() {
				e.Time(*t)
			}
			e.Int(w.Seq)
			e.Uint(uint64(w.Kind))
			e.Bool(w.Empty)
			e.Spill()
		}
	}
}

func (w *Due) times() [5]*eventtime.Time {
	return [...]*eventtime.Time{&w.Start, &w.End, &w.Until, &w.Ranks.Start, &w.Ranks.End}
}

// DecodeOwed reads what EncodeOwed wrote. named turns a stored reference to a key into the key's ID.
func (s *State) DecodeOwed(d *codec.Decoder, version int, named func(uint64) (keys.ID, bool)) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		id, known := named(d.Uint())
		if at := d.Time(); d.Check(known && s.SliceStarts().Contains(at), "a correction is out of range") {
			s.Touched.Add(id, at)
		}
	}
	decodeList := func(fits func(*Due, *Definition) bool) (list List) {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			id, known := named(d.Uint())
			index := d.Uint()
			w := Due{Key: id, Index: int32(index), Kind: Retract}
			if version == 1 {
				w.Start, w.End = d.Time(), d.Time()
			} else {
				for _, t := range w.times() {
					*t = d.Time()
				}
				w.Seq, w.Kind, w.Empty = d.Int(), Kind(d.Uint()), d.Bool()
			}
			if d.Check(known && index < uint64(len(s.All)) && fits(&w, s.All[index]), "a result that is owed is out of range") {
				list = append(list, w)
			}
		}
		return list
	}
	s.Retracted = decodeList(func(w *Due, of *Definition) bool {
		return of.Shape.Kind == shape.Session && !of.InOrder && w.Kind == Retract
	})
	if version == 1 {
		return
	}
	s.gathered.List = decodeList(func(_ *Due, of *Definition) bool { return !of.InOrder })
	s.Agenda.Listed = decodeList(func(w *Due, of *Definition) bool {
		return s.Stage == Closing && !of.Removed && (of.Shape.Fixed() || w.Until == w.End)
	})
	s.requeue()
}
