package parts

import (
	"math"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// State that only some jobs or keys have comes last in a key's record, in sections that each start with one of
// these tags. So a job can read the keys of another job that has other sections. Snapshots store these values.
const (
	timeSection = iota + 1
	silenceSection
	zonedSection
	unseenSection
	aheadSection
)

var unseenCodec, sinceCodec = codec.For[[]unseen](), codec.For[[]since]()

func (s *Set) encodeSections(e *codec.Encoder, id keys.ID) {
	if o := &s.own; o.has(id) {
		e.Uint(timeSection)
		o.rule.Encode(e, &o.keys[id])
		e.Uint(uint64(o.pastOf(id).mergedTo))
		e.Uint(uint64(o.pastOf(id).leastHorizon))
		if e.Bool(o.since[id] != nil); o.since[id] != nil {
			sinceCodec.Encode(e, new(o.since[id]))
		}
	}
	if s.watch != nil && s.watch.Knows(id) {
		e.Uint(silenceSection)
		s.watch.Encode(e, id)
	}
	if s.zoned != nil && s.zoned.Has(id) {
		e.Uint(zonedSection)
		s.zoned.Encode(e, id)
	}
	if s.isWary(id) {
		e.Uint(unseenSection)
		unseenCodec.Encode(e, new(s.unseen[id]))
	}
	for _, span := range s.ahead[id] {
		e.Uint(aheadSection)
		e.Time(span.Start)
		e.Time(span.End)
	}
}

func (s *Set) decodeSections(d *codec.Decoder, id keys.ID) {
	for d.More() && d.OK() {
		switch tag := d.Uint(); {
		case tag == timeSection:
			s.decodeTime(d, id)
		case tag == silenceSection:
			s.watch.Decode(d, id)
		case tag == zonedSection && s.zoned != nil:
			s.zoned.Decode(d, id)
		case tag == aheadSection:
			s.noteAhead(id, eventtime.Interval{Start: d.Time(), End: d.Time()}, eventtime.MinTime)
		case d.Check(tag == unseenSection, "a key has state that no window needs"):
			var list []unseen
			unseenCodec.Decode(d, &list)
			s.addUnseen(d, id, list...)
		}
	}
}

func (s *Set) addUnseen(d *codec.Decoder, id keys.ID, list ...unseen) {
	for _, u := range list {
		if d.Check(expiredAlone <= u.Index && int(u.Index) < len(s.All) && u.End > eventtime.MinTime+1, "an unseen time is of no definition") {
			s.unseen[id] = append(s.unseen[id], u)
		}
	}
}

// decodeTime reads a key's own watermark. A job without PerKey keeps only what it needs to hide the key's expired
// and incomplete windows.
func (s *Set) decodeTime(d *codec.Decoder, id keys.ID) {
	key := s.own.rule.Decode(d)
	past, added := past{eventtime.Time(d.Uint()), eventtime.Time(d.Uint())}, []since(nil)
	if d.Bool() {
		sinceCodec.Decode(d, &added)
	}
	for _, own := range added {
		if !d.Check(uint(own.Index) < uint(len(s.All)) && s.Valid.Contains(own.At), "an unseen time is of no definition") {
			return
		}
		if s.PerKey {
			s.own.since[id] = append(s.own.since[id], own)
		} else {
			s.addUnseen(d, id, unseen{own.Index, eventtime.MinTime, reachOf(s.All[own.Index], own.At+1)})
		}
	}
	if s.PerKey {
		s.own.set(id, key)
		s.own.setPast(id, past)
		return
	}
	if key.Newest > s.Newest {
		s.noteAhead(id, eventtime.Interval{Start: eventtime.MinTime, End: key.Newest + 1}, eventtime.MinTime)
	}
	s.own.rule.Forget(&key)
	if expired := flipped(past.leastHorizon); expired > s.LeastHorizon {
		s.addUnseen(d, id, unseen{expiredAlone, flipped(past.mergedTo), expired})
	}
}

// storedTour is the stored form of a tour, and of the advance of the key in focus. It refers to keys by their
// births.
type storedTour struct {
	Kind tourKind       `tidemark:"1"`
	Time eventtime.Time `tidemark:"2"`
	// Next is the birth of the next key to visit. Focus is the birth of the key in focus plus one, or 0 if there
	// is none.
	Next  uint64 `tidemark:"3"`
	Focus uint64 `tidemark:"4"`

	Stage     layout.Stage   `tidemark:"5"`
	Watermark eventtime.Time `tidemark:"6"`
	Closed    eventtime.Time `tidemark:"7"`
	Horizon   eventtime.Time `tidemark:"8"`
	Swept     eventtime.Time `tidemark:"9"`
}

var tourCodec = codec.For[storedTour]()

// Suspend ends the focus so that a snapshot can be written. It returns a function that restores the focus.
func (s *Set) Suspend() (resume func()) {
	t, focus, due := &s.tour, s.Focus, s.NextDue
	s.stored = storedTour{Kind: t.kind, Time: t.time, Next: math.MaxUint64}
	if t.kind == noTour {
		s.stored = storedTour{}
	} else if rest := slices.IndexFunc(t.ids[t.next:], s.Keys.IsLive); rest >= 0 {
		s.stored.Next = s.Keys.Birth(t.ids[t.next+rest])
	}
	if focus == keys.None {
		return func() {}
	}
	s.stored.Focus, s.stored.Stage, s.stored.Watermark = s.Keys.Birth(focus)+1, s.Stage, s.Watermark
	s.stored.Closed, s.stored.Horizon, s.stored.Swept = s.Before.Closed, s.Before.Horizon, s.Swept
	s.Leave()
	s.Stage = layout.Idle
	return func() {
		s.Enter(focus)
		s.Stage, s.Watermark, s.NextDue = s.stored.Stage, s.stored.Watermark, due
	}
}

// EncodeHead writes the parts' state that belongs to no key, if the job has any. Call Suspend first.
func (s *Set) EncodeHead(e *codec.Encoder) {
	if !s.PerKey && s.watch == nil && s.FarAhead == 0 {
		return
	}
	e.Int(s.FarAhead)
	e.Int(int64(s.watch.Uptime()))
	tourCodec.Encode(e, &s.stored)
}

// DecodeHead reads what EncodeHead wrote.
func (s *Set) DecodeHead(d *codec.Decoder) {
	if !d.More() {
		return
	}
	s.FarAhead = d.Int()
	s.watch.SetUptime(time.Duration(d.Int()))
	tourCodec.Decode(d, &s.stored)
	t := &s.stored
	possible := t.Kind == noTour || t.Kind == ringing && s.watch != nil || t.Kind < ringing && s.PerKey
	if d.Check(possible && (t.Focus == 0 || s.PerKey && t.Stage <= layout.Showing), "an advance is out of order") && t.Focus != 0 {
		s.Stage = t.Stage
	}
}

// resumeTour continues the stored tour. No key may have been forgotten since the last renumbering.
func (s *Set) resumeTour() {
	t := &s.stored
	if t.Kind != noTour {
		s.begin(t.Kind, t.Time)
		s.tour.ids = slices.DeleteFunc(s.tour.ids, func(id keys.ID) bool { return t.Kind != ringing && s.Keys.Birth(id) < t.Next })
	}
	if t.Focus == 0 {
		return
	}
	id, found := s.Keys.Born(t.Focus - 1)
	if !found || !s.own.has(id) { // only a damaged snapshot leads here
		s.Stage = layout.Idle
		s.Agenda.Clear()
		return
	}
	s.Enter(id)
	s.Watermark, s.NextDue, s.Before.Closed, s.Before.Horizon, s.Swept = t.Watermark, eventtime.MinTime, t.Closed, t.Horizon, t.Swept
}

// Inherit copies the state that belongs to no key from a shard of an adopted job. Set counters for only one of the
// new shards.
func (s *Set) Inherit(old *Set, counters bool) {
	if s.watch.SetUptime(old.watch.Uptime()); counters {
		s.FarAhead += old.FarAhead
	}
}

// Adopted starts to watch each adopted key for silence, and with PerKey gives it a watermark if it has none. Call
// it after the last key, and before Resume.
func (s *Set) Adopted() {
	for id := range s.Keys.Each {
		if s.PerKey && !s.own.has(id) && (s.anyPartHas(id) || s.isWary(id) || s.ahead[id] != nil) {
			s.own.set(id, s.own.rule.NewKey())
			s.own.keys[id].Due = eventtime.MinTime // since it has windows that its watermark knows nothing of
		}
		if s.watch != nil && !s.watch.Knows(id) {
			s.watch.Hear(id, true)
		}
	}
	if s.PerKey { // the advance that InheritTime has begun is made for each key
		s.Stage, s.stored = layout.Idle, storedTour{Kind: adopting}
	}
}
