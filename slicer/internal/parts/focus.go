package parts

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/silence"
)

// This file implements PerKey. The parts know only one watermark, so it is swapped for each key in turn. Enter
// copies a key's times into the shared state, which gives the key the focus. The event or advance is then handled
// as usual, and Leave copies the times back.

// ownTimes holds the watermark and related times of each key.
type ownTimes struct {
	rule marks.Rule
	keys []marks.Key
	// Few keys need these two. since has the key's own Definition.Since for the definitions that were added while
	// it was live.
	past  []past
	since map[keys.ID][]since

	slow  []keys.ID // scratch space for warmOwn, as is slots
	slots []column.Slot

	// These save the shared state's own values while a key has the focus.
	common     times
	commonCuts layout.Cuts
	displaced  []since
}

type times struct{ watermark, newest, leastHorizon, mergedTo eventtime.Time }

// past is a key's MergedTo and LeastHorizon. They are stored flipped, so that the zero value means MinTime.
type past struct{ mergedTo, leastHorizon eventtime.Time }

// flipped converts between a time and a field of past, in either direction.
func flipped(t eventtime.Time) eventtime.Time { return t ^ eventtime.MinTime }

type since struct {
	Index int32          `tidemark:"1"`
	At    eventtime.Time `tidemark:"2"`
}

func (o *ownTimes) has(id keys.ID) bool { return uint(id) < uint(len(o.keys)) && o.keys[id].Used() }

func (o *ownTimes) pastOf(id keys.ID) past {
	if int(id) < len(o.past) {
		return o.past[id]
	}
	return past{}
}

func (o *ownTimes) setPast(id keys.ID, p past) {
	if p != o.pastOf(id) {
		o.past = keys.Reach(o.past, id)
		o.past[id] = p
	}
}

func (o *ownTimes) set(id keys.ID, key marks.Key) {
	o.keys = keys.Reach(o.keys, id)
	o.keys[id] = key
}

func (o *ownTimes) renumber(n keys.Renumbering) {
	o.keys, o.past, o.since = keys.Reorder(o.keys, n), keys.Reorder(o.past, n), keys.Rekey(o.since, n)
}

// Enter gives a key the focus, if it has its own watermark. Call Leave afterwards.
func (s *Set) Enter(id keys.ID) {
	o := &s.own
	if !o.has(id) {
		return
	}
	key, past, floor := &o.keys[id], o.pastOf(id), s.Watermark
	if s.tour.kind == advancing {
		floor = s.tour.time
	}
	s.Focus, o.common = id, times{s.Watermark, s.Newest, s.LeastHorizon, s.MergedTo}
	s.Watermark, s.Newest, s.NextDue = max(floor, key.Watermark()), max(s.Newest, key.Newest), key.Due
	s.LeastHorizon, s.MergedTo = max(s.LeastHorizon, flipped(past.leastHorizon)), max(s.MergedTo, flipped(past.mergedTo))
	s.Unpark() // even if this job does not gather corrections, since an adopted one may have
	if len(o.since) > 0 && o.since[id] != nil {
		for _, own := range o.since[id] {
			d := s.All[own.Index]
			o.displaced = append(o.displaced, since{own.Index, d.Since})
			d.SetSince(max(d.Since, own.At))
		}
		o.commonCuts = s.Cuts
		s.Recut()
	}
}

// Leave ends the focus, if a key has it.
func (s *Set) Leave() {
	o, id := &s.own, s.Focus
	if id == keys.None {
		return
	}
	if key := &o.keys[id]; !key.Opening() {
		key.Due = s.NextDue
	}
	if s.MergedTo > o.common.mergedTo {
		o.setPast(id, past{flipped(s.MergedTo), o.pastOf(id).leastHorizon})
	}
	if len(o.displaced) > 0 {
		for _, common := range o.displaced {
			s.All[common.Index].SetSince(common.At)
		}
		s.Cuts, o.displaced = o.commonCuts, o.displaced[:0]
	}
	s.Park()
	s.Focus, s.Ahead = keys.None, s.Furthest()
	s.Watermark, s.Newest, s.LeastHorizon, s.MergedTo = o.common.watermark, o.common.newest, o.common.leastHorizon, o.common.mergedTo
	s.awaitCommon()
}

// awaitCommon makes any rise of the common watermark due, because that affects all keys.
func (s *Set) awaitCommon() { s.NextDue = min(s.Watermark, eventtime.MaxTime-1) + 1 }

// Common returns the watermark that holds for all keys.
func (s *Set) Common() eventtime.Time {
	if s.Focus != keys.None {
		return s.own.common.watermark
	}
	return s.Watermark
}

// Admit makes a key live, if it is not, and gives it a watermark. It fails if t is out of range or the limit on
// keys is reached.
func (s *Set) Admit(id keys.ID, t eventtime.Time) (keys.ID, error) {
	if err := s.CheckTime(t); err != nil || s.own.has(id) {
		return id, err
	}
	if err := s.CheckLimits(id, 0); err != nil {
		return id, err
	}
	id = s.admit(id)
	s.own.set(id, s.own.rule.NewKey())
	return id, nil
}

// See gives an admitted key the focus, and passes a row to its watermark. It sets State.Watermark to the watermark
// that applies to the row, and reports whether the row is far ahead. If the row confirms the key's first
// timestamps, See may emit the results that were waiting for that.
func (s *Set) See(id keys.ID, row marks.Row) (ahead bool) {
	s.Enter(id)
	s.Keys.Change(id)
	verdict := s.see(id, row)
	s.heed(verdict)
	if s.Met = s.Watermark; s.watch != nil {
		s.watch.Hear(id, !row.IsEvent && row.Time >= s.Watermark)
	}
	return verdict.Ahead
}

// see passes a row to a key's watermark.
func (s *Set) see(id keys.ID, row marks.Row) marks.Verdict {
	key := &s.own.keys[id]
	if key.Newest != eventtime.MinTime && s.own.rule.Overrules(key, row.Time) {
		s.noteAhead(id, s.own.rule.FirstEvents(key), eventtime.MinTime)
	}
	verdict := s.own.rule.See(key, row)
	if s.FarAhead += int64(verdict.Strays); row.IsEvent && row.Time > key.Newest {
		s.noteAhead(id, eventtime.Interval{Start: row.Time, End: row.Time + 1}, verdict.Met)
	}
	return verdict
}

// heed sets State.Watermark to the watermark that applies to a row. If the row has confirmed earlier timestamps,
// heed first emits the results that those make due. That advance cannot pause, because the row is only half
// processed.
func (s *Set) heed(v marks.Verdict) {
	if s.DueAt(s.own.keys[s.Focus].Due); v.Proof != eventtime.MinTime {
		s.Believe(v.Proof)
	}
	met := max(s.Watermark, v.Met)
	if met >= s.NextDue && (met > s.Watermark || v.Proof != eventtime.MinTime) {
		s.Pool.Settle()
		for s.Move(met); s.Stage != layout.Idle; s.Pausing = false {
			s.proceedStage()
		}
		s.DueAt(eventtime.MinTime) // so that the batch stops here
	}
	s.Watermark = met
}

// Done ends the row that See began. If the key's watermark has made something due, the key keeps the focus, and
// the caller must call Advance next.
func (s *Set) Done() {
	if max(s.Watermark, s.own.keys[s.Focus].Watermark()) < s.NextDue {
		s.Leave()
	}
}

// addOwn records each key's newest timestamp at the time when d is added.
func (s *Set) addOwn(d *layout.Definition) {
	for id, key := range s.own.keys {
		if newest := s.own.rule.Trusted(&key); key.Used() && newest > d.Since {
			s.own.since[keys.ID(id)] = append(s.own.since[keys.ID(id)], since{d.Index, newest})
		}
	}
}

// forgetPast is called after an advance of the key in focus. It drops the key's records about added definitions
// that no unexpired window needs.
func (s *Set) forgetPast() {
	s.review()
	if o := &s.own; len(o.displaced) > 0 {
		o.since[s.Focus] = slices.DeleteFunc(o.since[s.Focus], func(own since) bool {
			return s.mattersUntil(s.All[own.Index], own.At+1, false) <= s.Horizon()
		})
		if len(o.since[s.Focus]) == 0 {
			delete(o.since, s.Focus)
		}
	}
}

// end forgets the watermark of a key that has been flushed.
func (s *Set) end(id keys.ID) {
	if s.own.has(id) {
		s.own.rule.Forget(&s.own.keys[id])
	}
	s.own.setPast(id, past{})
	delete(s.own.since, id)
	delete(s.unseen, id)
	delete(s.ahead, id)
	if s.watch != nil && s.Watermark == eventtime.MaxTime {
		s.watch.Drop(id, silence.Alert)
	}
	if s.watch != nil {
		s.watch.Drop(id, silence.Show|silence.Evict)
	}
	s.Abandon(id)
}

// KeepHorizons records each key's horizon, so that its expired windows stay expired in a job with another lateness
// or watermark.
func (s *Set) KeepHorizons() {
	for id := range s.Keys.Each {
		if s.Enter(id); s.Focus == id {
			s.own.setPast(id, past{flipped(s.MergedTo), flipped(s.Horizon())})
			s.Leave()
		}
	}
}

// FirstStart is Definition.FirstStart for the latest Since that any key has.
func (s *Set) FirstStart(index int) eventtime.Time {
	latest := *s.All[index]
	for _, added := range s.own.since {
		for _, own := range added {
			if own.Index == latest.Index && own.At > latest.Since {
				latest.SetSince(own.At)
			}
		}
	}
	return latest.FirstStart()
}
