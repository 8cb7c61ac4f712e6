// Package marks is the arithmetic of watermarks. Package watermark uses it for the watermark that all keys share.
// [Key] is the watermark of a single key, small enough that a job can have millions.
//
// docs/semantics.md gives the rules, under "Times far ahead". A timestamp that it calls trusted is called believed
// here.
package marks

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Behind returns t less a delay, which may be eventtime.Forever.
func Behind(t eventtime.Time, delay time.Duration) eventtime.Time {
	if delay == eventtime.Forever {
		return eventtime.MinTime
	}
	return t.Add(-delay)
}

// Rule says how the watermarks of a job's keys move. It is the internal form of a watermark.Config. It also stores
// some of the keys' state, so give each operator its own copy of an unused Rule.
type Rule struct {
	// If only punctuation moves the watermark, Punctuated is set and Delay is eventtime.Forever. With a Quantile,
	// the delay adapts between Delay and MaxDelay.
	Delay, MaxDelay time.Duration
	Quantile        float64
	Punctuated      bool
	// MaxAhead is eventtime.Forever if every time is believed, and 0 if the limit follows the key's pace.
	MaxAhead time.Duration
	Confirm  int
	// FirstDue returns a watermark before which an event brings no result.
	FirstDue func(eventtime.Time) eventtime.Time

	rares
}

func (r *Rule) guards() bool { return r.MaxAhead != eventtime.Forever }

// Row is what a key's watermark needs of an event, a marker or a heartbeat.
type Row struct {
	Time eventtime.Time `tidemark:"1"`
	// Punctuation is the watermark that the row carries, or MinTime.
	Punctuation eventtime.Time `tidemark:"2"`
	IsEvent     bool           `tidemark:"3"`
}

// Key is one key's watermark. It moves as that of a watermark.Guard would for a stream with only this key, and no
// named source. With no other key to agree, Confirm far-ahead rows in a row confirm a jump in time.
type Key struct {
	mark  eventtime.Time // the watermark; hidden while Opening
	front eventtime.Time // the greatest time that is believed
	// Newest is like front, but ignores markers and heartbeats.
	Newest eventtime.Time
	// Due is a watermark before which the key has no result. Once Opening is false, the operator keeps it up to
	// date.
	Due  eventtime.Time
	rare int32 // its position in Rule.rares plus one, or 0

	// A key's first rows, its opening, have nothing to be compared with, so a row far behind them can still
	// overrule them. rows and events count the opening. rows is settled once it has ended.
	rows, events uint16
}

// settled is greater than any Confirm. Key.rows counts from 1, so that the zero Key means no watermark.
const settled = math.MaxUint16

// Used is false of the zero Key.
func (k *Key) Used() bool { return k.rows != 0 }

// Opening reports whether the key's first rows may still be overruled.
func (k *Key) Opening() bool { return k.rows != settled }

func (k *Key) opened() int { return int(k.rows) - 1 }

// NewKey returns the watermark of a key that has had no row.
func (r *Rule) NewKey() Key {
	k := Key{mark: eventtime.MinTime, front: eventtime.MinTime, Newest: eventtime.MinTime, Due: eventtime.MaxTime, rows: settled}
	if r.guards() {
		k.rows = 1
	}
	if r.Quantile > 0 {
		r.ensure(&k).disorder = NewDisorder(r.Quantile)
	}
	return k
}

// Forget makes k the zero Key.
func (r *Rule) Forget(k *Key) {
	r.release(k)
	*k = Key{}
}

// Watermark returns the key's watermark, which is MinTime during its opening.
func (k *Key) Watermark() eventtime.Time {
	if k.Opening() {
		return eventtime.MinTime
	}
	return k.mark
}

// OnTime reports whether an event is sure not to be behind the key's watermark.
func (k *Key) OnTime(t eventtime.Time) bool { return t >= k.mark }

// Usual reports whether an event can take the fast path, Follow, instead of See: it is on time, and moves the
// key's time only a little. The event must lie in a slice or a session that an earlier event has opened.
func (r *Rule) Usual(k *Key, t eventtime.Time) bool {
	front, stride := max(k.front, t), uint64(cmp.Or(r.MaxAhead, ShortStep))
	if k.Opening() && (t <= k.mark || uint64(front-t) > stride || r.closes(k, t)) || k.rare != 0 && !r.of(k).onlyPace() {
		return false
	}
	return t >= k.mark && uint64(front-k.front) <= stride
}

// closes reports whether a usual event makes something due.
func (r *Rule) closes(k *Key, t eventtime.Time) bool {
	return max(k.mark, Behind(max(k.front, t), r.Delay)) >= k.Due
}

// Follow is See for an event that Usual accepts.
func (r *Rule) Follow(k *Key, t eventtime.Time) {
	if k.rare != 0 && t > k.front {
		r.step(k, 0)
		r.tidy(k)
	}
	k.front, k.Newest = max(k.front, t), max(k.Newest, t)
	if k.mark = max(k.mark, Behind(k.front, r.Delay)); k.Opening() {
		if k.rows, k.events = k.rows+1, k.events+1; k.opened() >= r.Confirm {
			k.rows = settled
		}
	}
}

// Verdict is a key's watermark's judgement of a row.
type Verdict struct {
	Ahead bool
	// Met is the watermark that applies to the row. It may have just risen, if the row confirms the key's first
	// rows.
	Met eventtime.Time
	// Proof is the newest event that was far ahead and is now believed, or MinTime.
	Proof eventtime.Time
	// Strays is the change in the number of events that count as far ahead.
	Strays int
}

// Overrules reports whether a row at t shows that the key's first rows are far ahead.
func (r *Rule) Overrules(k *Key, t eventtime.Time) bool {
	return k.Opening() && t < k.front && t.Add(r.limit(k)) < k.front
}

// See moves a key's watermark for any row.
func (r *Rule) See(k *Key, row Row) Verdict {
	v := Verdict{Proof: eventtime.MinTime}
	if r.Overrules(k, row.Time) {
		due := k.Due
		r.release(k)
		v.Strays, *k = int(k.events), r.NewKey() // a watermark that is too low loses no event, so the earlier time wins
		k.Due = due
	}
	met := k.mark
	if r.far(k, row.Time) {
		r.doubt(k, row, &v)
		if len(r.of(k).suspects) >= r.Confirm {
			r.jump(k, &v)
		}
	} else if r.believe(k, row); k.Opening() {
		r.open(k, row, met, &v)
	}
	r.tidy(k)
	v.Ahead, v.Met = k.Opening() || r.guards() && row.Time > k.front, min(met, k.Watermark())
	return v
}

// Reach tells a key that the caller has moved the watermark of all keys to w. MaxTime means that the key is being
// flushed.
func (r *Rule) Reach(k *Key, w eventtime.Time) Verdict {
	v := Verdict{Met: eventtime.MinTime, Proof: eventtime.MinTime}
	// A single first row sets no pace by which to call the later ones far ahead, and no more rows will come to
	// confirm them. So accept them.
	if w == eventtime.MaxTime && k.Opening() && k.opened() == 1 && k.rare != 0 && len(r.of(k).suspects) > 1 {
		r.jump(k, &v)
	}
	if k.endOpening(&v); w != eventtime.MaxTime && !k.Opening() {
		k.front = max(k.front, w)
	}
	return v
}

func (r *Rule) limit(k *Key) time.Duration {
	if k.rare == 0 {
		return cmp.Or(r.MaxAhead, leastLimit)
	}
	return cmp.Or(r.MaxAhead, r.of(k).pace.Limit())
}

func (r *Rule) far(k *Key, t eventtime.Time) bool {
	if t <= k.front.Add(cmp.Or(r.MaxAhead, leastLimit)) {
		return false
	}
	reached := max(k.front, k.mark) // punctuation may have taken the watermark beyond the events
	if !r.Punctuated {
		reached = max(k.front, k.mark.Add(r.Delay))
	}
	return r.guards() && reached != eventtime.MinTime && t > reached.Add(r.limit(k))
}

func (r *Rule) doubt(k *Key, row Row, v *Verdict) {
	x := r.ensure(k)
	if x.suspects = append(x.suspects, row); row.IsEvent {
		v.Strays++
	}
}

func (r *Rule) step(k *Key, d time.Duration) {
	if r.MaxAhead == 0 && (k.rare != 0 || d > ShortStep) {
		r.ensure(k).pace.Step(d)
	}
}

func (r *Rule) believe(k *Key, row Row) {
	if row.Time > k.front && k.front != eventtime.MinTime {
		r.step(k, row.Time.Sub(k.front))
	}
	if k.front = max(k.front, row.Time); row.IsEvent {
		k.Newest = max(k.Newest, row.Time)
	}
	delay := r.Delay
	if k.rare != 0 {
		x := r.of(k)
		if x.suspects = nil; x.disorder != nil {
			x.disorder.Add(k.front, row.Time)
			delay = min(max(x.disorder.Delay(), r.Delay), r.MaxDelay)
		}
	}
	k.mark = max(k.mark, Behind(k.front, delay), row.Punctuation)
}

// jump accepts a confirmed jump in time. It moves the key only to the earliest of the far-ahead rows, since the
// others may still be wrong, and judges those again from there.
func (r *Rule) jump(k *Key, v *Verdict) {
	k.endOpening(v)
	suspects, times := r.of(k).suspects, make([]eventtime.Time, len(r.of(k).suspects))
	for i, row := range suspects {
		times[i] = row.Time
	}
	slices.Sort(times)
	times = slices.Compact(times)
	// Two long steps in a row are a new pace, such as that of one event a day.
	if r.step(k, times[0].Sub(k.front)); len(times) > 1 {
		r.step(k, times[1].Sub(times[0]))
	}
	k.front, r.of(k).suspects = max(k.front, times[0]), nil
	for _, row := range suspects {
		if r.far(k, row.Time) {
			r.of(k).suspects = append(r.of(k).suspects, row)
		} else if r.believe(k, row); row.IsEvent {
			v.Proof, v.Strays = max(v.Proof, row.Time), v.Strays-1
		}
	}
}

// open adds a believed row to the key's opening. The opening ends after Confirm rows, or earlier if the rows agree
// and a result depends on them.
func (r *Rule) open(k *Key, row Row, met eventtime.Time, v *Verdict) {
	if k.rows, k.Due = k.rows+1, min(k.Due, r.FirstDue(row.Time)); row.IsEvent {
		k.events++
	}
	if k.opened() >= r.Confirm || r.agreed(k) && (row.Time < met || k.mark >= k.Due) || row.Punctuation != eventtime.MinTime && row.Punctuation >= k.Due {
		k.endOpening(v)
	}
}

func (r *Rule) agreed(k *Key) bool { return k.opened() >= max(r.Confirm-1, 2) }

// Trusted returns the key's newest event, or MinTime if too few of its first rows have agreed.
func (r *Rule) Trusted(k *Key) eventtime.Time {
	if k.Opening() && !r.agreed(k) {
		return eventtime.MinTime
	}
	return k.Newest
}

// FirstEvents returns an interval that contains the events of a key's opening. It is empty after the opening.
func (r *Rule) FirstEvents(k *Key) eventtime.Interval {
	if !k.Opening() || k.events == 0 {
		return eventtime.Interval{}
	}
	span := eventtime.Interval{Start: k.Newest, End: k.Newest + 1}
	for i := 1; k.events > 1 && i < k.opened(); i++ { // each row was within the limit of those before it
		span.Start = span.Start.Add(-r.limit(k))
	}
	return span
}

func (k *Key) endOpening(v *Verdict) {
	if k.Opening() && k.opened() > 0 {
		k.rows, v.Proof = settled, max(v.Proof, k.Newest)
	}
}
